#include "runtime/head/objects/object_locations.hpp"

#include <algorithm>
#include <map>
#include <tuple>

namespace rlrun::head {

std::optional<NodeId> ObjectLocations::choose_source(NodeId reader,
                                                     const std::vector<NodeId>& avoid) {
  std::vector<NodeId> candidates = whole_;
  std::erase(candidates, reader);
  if (candidates.empty()) return std::nullopt;

  const auto own = std::ranges::find(fetches_, reader, &Fetch::reader);
  std::map<NodeId, int> readers;
  for (auto fetch = fetches_.begin(); fetch != fetches_.end(); ++fetch) {
    if (fetch < own) candidates.push_back(fetch->reader);
    if (fetch != own) ++readers[fetch->source];
  }
  const NodeId source = *std::ranges::min_element(candidates, {}, [&](NodeId node) {
    return std::pair(std::ranges::count(avoid, node), readers[node]);
  });
  if (own == fetches_.end()) {
    fetches_.push_back({reader, source});
  } else {
    own->source = source;
  }
  return source;
}

bool ObjectLocations::add(NodeId node) {
  std::erase_if(fetches_, [&](const Fetch& fetch) { return fetch.reader == node; });
  if (!has(node)) whole_.push_back(node);
  return whole_.front() == node;
}

std::optional<NodeId> ObjectLocations::remove(NodeId node) {
  std::erase_if(fetches_, [&](const Fetch& fetch) { return fetch.reader == node; });
  const bool was_primary = !whole_.empty() && whole_.front() == node;
  std::erase(whole_, node);
  if (!was_primary || whole_.empty()) return std::nullopt;
  return whole_.front();
}

bool ObjectLocations::has(NodeId node) const {
  return std::ranges::find(whole_, node) != whole_.end();
}

std::vector<NodeId> ObjectLocations::nodes() const {
  std::vector<NodeId> nodes = whole_;
  for (const Fetch& fetch : fetches_) nodes.push_back(fetch.reader);
  return nodes;
}

}  // namespace rlrun::head

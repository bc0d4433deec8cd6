#include "launchers/common/worker_node.hpp"

#include <rlrun/errors.hpp>

#include <fmt/format.h>

#include <algorithm>

#include "base/log.hpp"
#include "launchers/common/addresses.hpp"
#include "launchers/common/container.hpp"

namespace rlrun::launchers {
namespace {

using namespace std::chrono_literals;

constexpr Duration kFirstPause = 10ms;
constexpr Duration kLongestPause = 500ms;

struct Found {
  discovery::Contact contact;
  Duration node_timeout;
};

Found await_head(Subreaper& parent, const Launch& launch, const WorkerNode::FindHead& find_head) {
  const TimePoint deadline = deadline_after(first_meeting_limit(launch));
  for (Duration pause = kFirstPause;; pause = std::min(pause * 3 / 2, kLongestPause)) {
    try {
      discovery::Contact contact = find_head();
      const auto cluster = discovery::HeadClient(contact).cluster(
          std::clamp<Duration>(deadline - steady_now(), 1s, discovery::HeadClient::kAnswerLimit));
      contact.credentials.cluster = ClusterId{cluster->getId()};
      return {contact, Duration{cluster->getNodeTimeout()}};
    } catch (const Unreachable& error) {
      if (steady_now() >= deadline) {
        throw Error(fmt::format("{} found no head within {:g} s (--join-timeout): {}", host_name(),
                                in_seconds(first_meeting_limit(launch)), error.what()));
      }
    }
    parent.pause(pause);
  }
}

std::string own_address(const Launch& launch, const Address& head) {
  if (!launch.interface.empty()) return address_of_interface(launch.interface);
  if (const auto source = link::source_address_for(head.host)) return *source;
  throw Error(fmt::format("{} has no route to the head at {}", host_name(), head.host));
}

}  // namespace

WorkerNode::WorkerNode(Subreaper& parent, const Launch& launch, const FindHead& find_head,
                       std::string address)
    : parent_(parent) {
  const auto [contact, node_timeout] = await_head(parent, launch, find_head);
  head_ = contact;
  if (address.empty()) address = own_address(launch, head_.head);
  node::NodeSpec node = describe_node(launch, address);
  node.head = head_.head;
  node.node_timeout = node_timeout;
  node_.emplace(parent, node, head_.credentials, address);
}

std::optional<int> WorkerNode::tend() {
  const auto status = node_->tend(true);
  if (!status) return std::nullopt;
  // Report only a death by signal: a daemon that exits by itself has already printed why.
  if (status->signal != 0) report(node_->describe(*status));
  has_lost_head_ = status->as_code() == static_cast<int>(node::Ending::no_cluster);
  return status->as_code() == 0 ? 0 : 1;
}

int WorkerNode::serve() {
  for (;;) {
    if (const auto status = tend()) return *status;
    const auto signal = parent_.wait(forever);
    if (!signal || !asks_to_end(signal->number)) continue;
    node_->depart();
    return 0;
  }
}

}  // namespace rlrun::launchers

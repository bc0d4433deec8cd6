#include "runtime/node/objects/pull_manager.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/log.hpp"
#include "base/text.hpp"
#include "runtime/link/chunks.hpp"

namespace rlrun::node {
namespace {

using namespace std::chrono_literals;

using link::kChunkBytes;

constexpr std::size_t kWindowBytes = 8 * kChunkBytes;
constexpr int kFaultsToShunTransport = 2;
/// The initial time that a fetch may go without receiving data before it counts as stalled. It
/// doubles with each stall, so that a slow connection is not repeatedly mistaken for a dead one.
constexpr Duration kFirstStallLimit = 1s;
constexpr Duration kLongestStallLimit = 8s;
/// How long to wait after a source node fails before asking the object directory for another, since
/// the directory may not know of the failure yet.
constexpr Duration kRetryPause = 50ms;

}  // namespace

void PullManager::start(ObjectId id, NodeId home, objectstore::SegmentPtr into) {
  const auto fetch = std::make_shared<Fetch>(Fetch{.id = id,
                                                   .segment = std::move(into),
                                                   .progressed = io_.now(),
                                                   .stall_limit = kFirstStallLimit});
  fetches_[id] = fetch;
  // A single chunk gains nothing from a chain of readers, so it needs no word from the head.
  const bool is_direct = fetch->segment->size() <= kChunkBytes && sources_.contains(home);
  is_direct ? use_source(fetch, home) : locate(fetch);
  watch(fetch, fetch->stall_limit);
}

void PullManager::locate(const FetchPtr& fetch) {
  if (!fetch->segment || std::exchange(fetch->locating, true)) return;
  directory_.ask(
      [&](wire::Builder message) {
        auto locate = message.initLocate();
        locate.setObject(raw(fetch->id));
        wire::write(locate.initAvoid(fetch->avoid.size()), fetch->avoid);
      },
      [this, fetch](wire::Reader answer) {
        fetch->locating = false;
        if (!fetch->segment) return;
        if (answer.isFailure()) return finish(fetch->id, wire::read(answer.getFailure()));
        connect(answer.getSource());
        use_source(fetch, NodeId{answer.getSource().getNode()});
      });
}

void PullManager::use_source(const FetchPtr& fetch, NodeId source) {
  if (fetch->transfer != TransferId{} && fetch->source == source) return;
  leave_source(*fetch);
  fetch->transfer = TransferId{++last_transfer_};
  fetch->source = source;
  fetch->source_name = sources_.at(source).hostname;
  fetch->link = sources_.at(source).link;
  fetch->asked = fetch->filled;
  transfers_[fetch->transfer] = fetch;
  {
    const std::span<std::byte> bytes = fetch->segment->bytes();
    const std::lock_guard lock(destinations_mutex_);
    destinations_[fetch->transfer] = bytes;
  }
  fetch->suspects_transport = false;
  fetch->by_transport = transport_ != nullptr && !fetch->shuns_transport &&
                        transport_faults_[fetch->source] < kFaultsToShunTransport;
  if (fetch->by_transport) {
    transport_->expect(fetch->transfer, fetch->segment,
                       [this, transfer = fetch->transfer](std::size_t offset) {
                         io_.post([this, transfer, offset] { on_chunk(transfer, offset, true); });
                       });
  }
  pull(*fetch);
}

void PullManager::connect(wire::StoreInfo::Reader source) {
  const auto [entry, is_new] = sources_.try_emplace(NodeId{source.getNode()});
  if (!is_new) return;
  entry->second = {io_.connect(wire::read(source.getAddress()), link::Target::store, *this),
                   wire::read(source.getHostname())};
  if (transport_ == nullptr) return;
  io_.send(entry->second.link, [&](wire::Builder message) {
    message.setTransportAddress(wire::data(transport_->address()));
  });
}

void PullManager::leave_source(Fetch& fetch) {
  const TransferId transfer = std::exchange(fetch.transfer, {});
  fetch.ahead.clear();
  if (transfers_.erase(transfer) == 1 && transport_ != nullptr) transport_->abandon(transfer);
  const std::lock_guard lock(destinations_mutex_);
  destinations_.erase(transfer);
}

void PullManager::on_source_failed(const FetchPtr& fetch) {
  fetch->avoid.push_back(fetch->source);
  leave_source(*fetch);
  io_.after(kRetryPause, [this, fetch] { locate(fetch); });
}

void PullManager::watch(const FetchPtr& fetch, Duration delay) {
  io_.after(delay, [this, fetch, delay] {
    if (!fetch->segment) return;
    // Do not count the wait for the object directory's answer as a stall: the head's process may be
    // suspended, which is not a failure (guarantee S7).
    if (fetch->locating) fetch->progressed = std::min(fetch->progressed + delay, io_.now());
    const Duration silence = io_.now() - fetch->progressed;
    if (silence < fetch->stall_limit) return watch(fetch, fetch->stall_limit - silence);
    if (patience_ != Duration::zero() && silence >= patience_) {
      // Close the connection, so that the next fetch from this node opens a new connection and a
      // new UCX endpoint.
      io_.close(fetch->link);
      return finish(fetch->id,
                    Failure{Failure::Kind::unreachable,
                            fmt::format("no part of an object has come from {} for {:.0f} s",
                                        fetch->source_name, in_seconds(silence))});
    }
    if (fetch->transfer != TransferId{} && std::exchange(fetch->by_transport, false)) {
      fetch->shuns_transport = fetch->suspects_transport = true;
      fetch->asked = fetch->filled;
      pull(*fetch);
      return watch(fetch, fetch->stall_limit);
    }
    if (fetch->transfer != TransferId{}) fetch->avoid.push_back(fetch->source);
    fetch->stall_limit = std::min(2 * fetch->stall_limit, kLongestStallLimit);
    locate(fetch);
    watch(fetch, fetch->stall_limit);
  });
}

void PullManager::pull(Fetch& fetch) {
  const std::size_t end = std::min(fetch.segment->size(), fetch.filled + kWindowBytes);
  for (; fetch.asked < end; fetch.asked += kChunkBytes) {
    io_.send(fetch.link, [&](wire::Builder message) {
      auto pull = message.initPull();
      pull.setObject(raw(fetch.id));
      pull.setTransfer(raw(fetch.transfer));
      pull.setOffset(fetch.asked);
      pull.setOnLink(!fetch.by_transport);
    });
  }
}

bool PullManager::intercept(wire::Reader message) {
  if (!message.isChunk()) return false;
  const TransferId transfer{message.getChunk().getTransfer()};
  const std::size_t offset = message.getChunk().getOffset();
  const auto from = bytes_of(wire::view(message.getChunk().getBytes()));
  const std::lock_guard lock(destinations_mutex_);
  const auto found = destinations_.find(transfer);
  if (found == destinations_.end()) return true;
  const std::span<std::byte> into = found->second;
  if (offset > into.size() || from.size() > into.size() - offset) return true;
  copy_bytes(from, into.subspan(offset));
  io_.post([this, transfer, offset] { on_chunk(transfer, offset, false); });
  return true;
}

void PullManager::on_message(LinkId /*link*/, wire::Reader message) {
  const auto found = transfers_.find(TransferId{message.getPullFailed()});
  if (found != transfers_.end()) on_source_failed(FetchPtr(found->second));
}

void PullManager::judge_transport(Fetch& fetch, bool has_delivered) {
  const bool was_suspected = std::exchange(fetch.suspects_transport, false);
  if (has_delivered) transport_faults_.erase(fetch.source);
  if (has_delivered || !was_suspected) return;
  ++transport_faults_[fetch.source];
  if (std::exchange(has_reported_fault_, true)) return;
  report(fmt::format("a fetch from {} by UCX has stalled, so the TLS links take over",
                     fetch.source_name));
}

void PullManager::on_closed(LinkId link, const Failure& /*why*/) {
  std::erase_if(sources_, [&](const auto& entry) { return entry.second.link == link; });
  for (const auto& [id, fetch] : fetches_) {
    if (fetch->transfer != TransferId{} && fetch->link == link) on_source_failed(fetch);
  }
}

void PullManager::on_chunk(TransferId transfer, std::size_t offset, bool by_transport) {
  const auto found = transfers_.find(transfer);
  if (found == transfers_.end()) return;
  Fetch& fetch = *found->second;
  fetch.progressed = io_.now();
  judge_transport(fetch, by_transport);
  if (offset >= fetch.filled) fetch.ahead.insert(offset);
  while (fetch.ahead.erase(fetch.filled) == 1) {
    fetch.filled = std::min(fetch.filled + kChunkBytes, fetch.segment->size());
  }
  if (fetch.filled == fetch.segment->size()) return finish(fetch.id, std::nullopt);
  pull(fetch);
  listener_.on_filled(fetch.id, fetch.filled);
}

void PullManager::finish(ObjectId id, const std::optional<Failure>& failure) {
  const auto entry = fetches_.extract(id);
  if (!entry) return;
  leave_source(*entry.mapped());
  entry.mapped()->segment.reset();
  listener_.on_fetched(id, failure);
}

}  // namespace rlrun::node

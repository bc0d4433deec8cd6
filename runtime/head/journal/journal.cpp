#include "runtime/head/journal/journal.hpp"

#include "base/text.hpp"

namespace rlrun::head {

Records::Records(const std::vector<JournalStorage::Row>& rows) {
  for (const JournalStorage::Row& row : rows) {
    records_[Kind{row.kind}][row.id] =
        wire::keep(wire::FrameReader(bytes_of(row.bytes)).root<wire::Record>());
  }
}

const std::map<std::uint64_t, wire::Kept<wire::Record>>& Records::of(Kind kind) const {
  static const std::map<std::uint64_t, wire::Kept<wire::Record>> none;
  const auto found = records_.find(kind);
  return found == records_.end() ? none : found->second;
}

void Journal::then(Action action) {
  held_.push_back(std::move(action));
  flush_soon();
}

void Journal::send_frame(LinkId link, std::span<const std::byte> frame) {
  if (link == LinkId{}) return;
  then([this, link, copy = std::vector(frame.begin(), frame.end())] {
    service_.send_frame(link, copy);
  });
}

void Journal::close(LinkId link) {
  then([this, link] { service_.close(link); });
}

void Journal::flush_soon() {
  if (!std::exchange(flushing_, true)) service_.post([this] { flush(); });
}

void Journal::flush() {
  if (touched_.empty()) return release(std::exchange(held_, {}));
  std::vector<JournalStorage::Row> rows;
  for (const auto& [kind, id] : std::exchange(touched_, {})) {
    JournalStorage::Row& row =
        rows.emplace_back(JournalStorage::Row{static_cast<std::uint16_t>(kind), id});
    wire::FrameBuilder frame;
    if (describers_.at(kind)(id, frame.root<wire::Record>())) row.bytes = text_of(frame.finish());
  }
  writer_.post([this, rows = std::move(rows), actions = std::exchange(held_, {})]() mutable {
    disk_.write(rows);
    service_.post([this, actions = std::move(actions)] { release(actions); });
  });
}

void Journal::release(const std::vector<Action>& actions) {
  for (const Action& action : actions) action();
  flushing_ = false;
  if (!touched_.empty() || !held_.empty()) flush_soon();
}

}  // namespace rlrun::head

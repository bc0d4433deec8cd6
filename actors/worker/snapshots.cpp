#include "actors/worker/snapshots.hpp"

#include <fmt/format.h>

#include "runtime/refs/value_wire.hpp"

namespace rlrun::detail {

void Snapshots::restore(wire::Snapshot::Reader snapshot) {
  daemon_.must("failed to restore its snapshot", [&] {
    link::Lock lock = process_.loop.lock();
    const refs::Value state = writer_.restore(snapshot);
    process_.await_recorded(lock, process_.holds.all());
    lock.unlock();
    executor_.restore(state);
  });
}

refs::Value Snapshots::save() {
  refs::Value state;
  daemon_.must("failed to save its snapshot", [&] {
    state = executor_.save();
    link::Lock lock = process_.loop.lock();
    if (const auto excess = settle(lock, state, "its snapshot")) excess->raise();
  });
  return state;
}

std::optional<Failure> Snapshots::settle(link::Lock& lock, const refs::Value& value,
                                         const char* what) {
  process_.wait(
      lock, kNever, [&] { return refs::is_ready(value); },
      [&] { return fmt::format("a ref in {}", what); });
  return refs::exceeds_limits(value, wire::kMaxControlBytes);
}

void Snapshots::commit(link::Lock& lock, worker::OpenCall& call, refs::Outcome outcome,
                       const refs::Value& state) {
  if (const auto* result = std::get_if<refs::Value>(&outcome)) {
    if (const auto excess = settle(lock, *result, "a result")) outcome = *excess;
  }
  bool committed = false;
  writer_.commit(call, outcome, state, [&] { committed = true; });
  process_.wait(
      lock, kNever, [&] { return committed; },
      [&] { return process_.control.peer() + " to store its snapshot"; });
}

}  // namespace rlrun::detail

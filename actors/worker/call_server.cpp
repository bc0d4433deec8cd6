#include "actors/worker/call_server.hpp"

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/log.hpp"
#include "base/os/fd.hpp"
#include "runtime/wire/worker_files.hpp"

namespace rlrun::detail {
namespace {

/// Maps the memory that the node daemon reads after this process's death. It is never unmapped.
wire::UnsentAnswers& map_shared(std::size_t slots) {
  const Fd file(wire::kRunningCallsFd);
  void* start = mmap(nullptr, sizeof(wire::UnsentAnswers) + slots * sizeof(CallId),
                     PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
  if (start == MAP_FAILED) throw_errno("cannot map the list of running calls");
  return *static_cast<wire::UnsentAnswers*>(start);
}

std::size_t slots_for(wire::StartWorker::Reader start) {
  return start.getConcurrency() + wire::kBlockingWorkSlots;
}

}  // namespace

CallServer::CallServer(Process& owner, DaemonLink& daemon, wire::StartWorker::Reader start)
    : process(owner),
      title(fmt::format("{} on {}", process.role.name, process.self().node.hostname)),
      inbox(process.loop.network(), process.directory, process.holds, process.ids,
            {title, worker::retention_for(start, process.node_timeout),
             Duration{start.getCallLimit()}, static_cast<std::size_t>(start.getMaxOpenCalls()),
             [this](const std::string& how) {
               daemon_.tell([&](auto to) { to.setStuck(wire::text(how)); });
             }}),
      daemon_(daemon),
      unsent_(map_shared(slots_for(start))),
      unused_slots_(reinterpret_cast<CallId*>(&unsent_ + 1), slots_for(start)) {
  const link::Lock lock = process.loop.lock();
  process.blocking_work_slots = unused_slots_.last(wire::kBlockingWorkSlots);
}

Snapshots& CallServer::keep_snapshots(Executor& executor) {
  return snapshots_.emplace(process, daemon_, executor, inbox);
}

CallId& CallServer::claim_slot() {
  return std::exchange(unused_slots_, unused_slots_.subspan(1)).front();
}

std::optional<worker::IncomingCall> CallServer::take(CallId& slot) {
  auto call = inbox.take(slot);
  if (!call) {
    process.loop.network().flush();
  } else if (process.role.depth > 0) {
    process.self().incarnation = call->attempt;
    process.maker = raw(call->id.caller) + call->method;
  }
  return call;
}

void CallServer::refuse(worker::OpenCall& call, const Failure& why) {
  inbox.finish(call);
  inbox.answer(call, why);
  process.loop.network().flush();
}

void CallServer::end_if_forked(const refs::Outcome& outcome) const {
  if (!process.loop.is_forked_copy()) return;
  const auto* failure = std::get_if<Failure>(&outcome);
  if (failure != nullptr) report("a forked child ends: " + failure->text);
  _exit(failure != nullptr ? 1 : 0);
}

TimePoint CallServer::conclude(link::Lock& lock, worker::OpenCall& call, std::uint32_t lane,
                               refs::Outcome outcome) {
  end_if_forked(outcome);
  const refs::Value state = snapshots_ ? snapshots_->save() : refs::Value{};
  lock.lock();
  TimePoint now = steady_now();
  const Duration length = activity.end(lane, std::holds_alternative<Failure>(outcome), now);
  inbox.finish(call);
  LinkId batched{};
  if (snapshots_) {
    snapshots_->commit(lock, call, std::move(outcome), state);
    now = steady_now();
  } else {
    if (length < kLongCall) batched = inbox.log_unsent(call, outcome, unsent_);
    inbox.answer(call, std::move(outcome));
  }
  process.loop.network().flush(batched);
  if (batched == LinkId{}) unsent_.clear();
  return now;
}

}  // namespace rlrun::detail

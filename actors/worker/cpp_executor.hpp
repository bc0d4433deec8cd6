// Runs a C++ actor's calls, or C++ tasks, on the worker's threads.
//
// 1. The user's code runs without the event loop's lock.
// 2. A thread runs an ordinary method to its end, and a coroutine up to its next suspension
//    (guarantee C7). It alternates between starting new calls and resuming coroutines, so neither
//    starves the other.
#pragma once

#include "actors/worker/call_server.hpp"
#include "actors/worker/instance.hpp"
#include "actors/worker/open_coroutine.hpp"

namespace rlrun::detail {

class CppExecutor final : public Executor {
 public:
  explicit CppExecutor(CallServer& server) : server_(server) {}

  void construct(std::uint64_t constructor, const refs::Value& arguments) override {
    instance_.construct(constructor, arguments);
  }
  refs::Value save() override { return instance_.save(); }
  void restore(const refs::Value& state) override { instance_.restore(state); }
  void serve() override;
  void describe(wire::Methods::Builder to) const override;

 private:
  /// The state of one thread that runs calls.
  struct Thread {
    link::Lock lock;
    /// The id of this thread's current call, in memory that is shared with the node daemon.
    CallId& slot;
    TimePoint now{};  ///< The last time at which this thread started, resumed or finished a call.
    std::vector<coroutines::Continuation> turn{};
  };

  void await_work(Thread& thread);
  void start_call(Thread& thread);
  void start_coroutine(Thread& thread, worker::IncomingCall& call, const Callable& method);
  void resume_coroutine(Thread& thread);
  /// Handles a coroutine that has just suspended or finished: records the suspension, or sends the
  /// result to the caller. It must be called without the event loop's lock, and it returns with
  /// that lock held.
  void end_turn(Thread& thread, OpenCoroutine& coroutine);
  /// Answers the call, as `CallServer::conclude` does. A C++ exception has no traceback, so its
  /// message gets the last lines of stderr.
  void conclude(Thread& thread, worker::OpenCall& call, std::uint32_t lane, refs::Outcome outcome);

  CallServer& server_;
  Process& process_ = server_.process;
  worker::Inbox& inbox_ = server_.inbox;
  Instance instance_{server_.title};
  coroutines::RunQueue run_queue_;
  std::list<OpenCoroutine> coroutines_;
};

}  // namespace rlrun::detail

// Coroutines for a simulated worker, on the real strands and waits.
#pragma once

#include "runtime/coroutines/wait.hpp"
#include "runtime/worker/inbox.hpp"
#include "simulation/user.hpp"

namespace rlrun::simulation {

/// The return type of a simulated method that is a coroutine. Its exception ends the simulation.
struct Routine {
  struct promise_type {  // NOLINT(readability-identifier-naming)
    Routine get_return_object() {
      return {std::coroutine_handle<promise_type>::from_promise(*this)};
    }
    static std::suspend_always initial_suspend() noexcept { return {}; }
    static std::suspend_always final_suspend() noexcept { return {}; }
    static void return_void() {}
    static void unhandled_exception() { throw; }
  };

  std::coroutine_handle<> handle;
};

/// One open call of a coroutine, and what its code can do.
class Coroutine : public coroutines::Strand {
 public:
  /// The parts of its worker.
  struct Host {
    User& user;
    ActorId actor;
    worker::Inbox& inbox;
    Timers& timers;
    coroutines::RunQueue& queue;
    Action on_ready;  ///< Tells the worker that the queue has work.
  };

  Coroutine(const Host& host, const worker::IncomingCall& incoming);
  ~Coroutine() override { routine_.handle.destroy(); }

  [[nodiscard]] worker::OpenCall& call() const { return call_; }
  [[nodiscard]] std::coroutine_handle<> handle() const { return routine_.handle; }
  /// Returns the call's outcome, once it has ended.
  [[nodiscard]] refs::Outcome outcome() const;

 private:
  class Awaiter;

  /// Waits for `future`, if there is one, for at most `limit`.
  Awaiter until(refs::FuturePtr future, Duration limit);
  Routine ponder(ActorId other);
  Routine count(std::size_t length);

  const Host& host_;
  InvariantChecker& checker_ = host_.user.stage.checker;
  World& world_ = host_.user.stage.world;
  worker::OpenCall& call_;
  Token token_;
  Routine routine_;
};

}  // namespace rlrun::simulation

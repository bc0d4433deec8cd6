#include "simulation/coroutine.hpp"

namespace rlrun::simulation {

/// A co_await. It returns whether the call may go on.
class Coroutine::Awaiter {
 public:
  Awaiter(Coroutine& owner, refs::FuturePtr future, Duration limit)
      : owner_(owner),
        future_(future ? std::move(future) : refs::Future::pending("nothing")),
        limit_(limit) {}

  static bool await_ready() { return false; }
  void await_suspend(std::coroutine_handle<> handle) {
    owner_.checker_.on_leave(owner_.host_.actor, owner_.token_);
    const TimePoint deadline = later(owner_.host_.user.io.now(), limit_);
    wait_ = std::make_unique<Waking>(
        owner_, handle, coroutines::Wait::Terms{.futures = {&future_, 1}, .deadline = deadline});
    wait_->begin();
  }
  [[nodiscard]] bool await_resume() const {
    owner_.checker_.on_enter(owner_.host_.actor, owner_.token_);
    require(wait_->end() != coroutines::Wait::End::none, "C7: call {} is resumed while it waits",
            owner_.token_);
    return wait_->end() != coroutines::Wait::End::cancelled;
  }

 private:
  struct Waking final : coroutines::Wait {
    Waking(Coroutine& owner, std::coroutine_handle<> handle, Terms terms)
        : Wait(owner, {handle, &owner.call_.scope}, owner.host_.timers, terms), host(owner.host_) {}
    void on_end() override {
      resume();
      host.on_ready();
    }
    const Host& host;
  };

  Coroutine& owner_;
  refs::FuturePtr future_;
  Duration limit_;
  std::unique_ptr<Waking> wait_;
};

Coroutine::Coroutine(const Host& host, const worker::IncomingCall& incoming)
    : Strand(host.queue),
      host_(host),
      call_(*incoming.open),
      token_(Arguments::of(incoming.arguments).token) {
  const ActorId other = Arguments::of(incoming.arguments).other;
  routine_ = incoming.method == raw(Method::ponder) ? ponder(other) : count(raw(other));
}

refs::Outcome Coroutine::outcome() const {
  if (call_.scope.is_cancelled()) return Failure{Failure::Kind::cancelled, "it was cancelled"};
  return refs::Value{};
}

Coroutine::Awaiter Coroutine::until(refs::FuturePtr future, Duration limit) {
  return {*this, std::move(future), limit};
}

Routine Coroutine::ponder(ActorId other) {
  const Token running = checker_.on_request(host_.user.process);
  const bool goes_on = co_await until(nullptr, world_.up_to(50ms));
  if (goes_on) {
    refs::FuturePtr added = host_.user.call(host_.user.submitter(other), other, false, Method::add);
    // Without a limit, two actors whose open calls are all taken could wait for each other.
    std::ignore = co_await until(std::move(added), 2s);
  }
  checker_.on_done(running);
}

Routine Coroutine::count(std::size_t length) {
  // The simulation's end requires that this request is done, also if the reader has gone.
  const Token run = checker_.on_request(host_.user.process);
  host_.inbox.open_stream(call_);
  bool goes_on = true;
  for (std::size_t index = 0; goes_on && index < length; ++index) {
    refs::Value item;
    item.bytes = fmt::format("\1{} {}", run, index);
    if (world_.one_in(1 + length / 2)) {
      // The ref is pending when it is yielded.
      const refs::FuturePtr made = item.refs.emplace_back(refs::Future::pending("an object"));
      host_.user.put([made](const refs::FuturePtr& object) {
        made->resolve(object ? object->value() : refs::Value{});
      });
    }
    if (!call_.scope.is_cancelled()) checker_.streams.on_yield(token_, index);
    refs::FuturePtr room = host_.inbox.emit(call_, std::move(item));
    const Duration pause = world_.one_in(1 + length / 4) ? world_.up_to(50ms) : 0ms;
    const Duration limit = room ? forever : pause;
    goes_on = co_await until(std::move(room), limit);
  }
  checker_.on_done(run);
}

}  // namespace rlrun::simulation

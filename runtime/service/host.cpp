#include "runtime/service/host.hpp"

#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>
#include <caf/event_based_actor.hpp>
#include <caf/scheduler/test_coordinator.hpp>
#include <caf/send.hpp>
#include <unistd.h>

#include <list>
#include <stdexcept>

#include "base/log.hpp"
#include "base/os/fd.hpp"
#include "base/process/signals.hpp"

#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>
#endif

CAF_ALLOW_UNSAFE_MESSAGE_TYPE(rlrun::Action)

namespace rlrun::service {
namespace {

/// The number of CAF scheduler threads. There is one per service, so that no service waits for
/// another's disk I/O. It is sized for a node daemon, which has more services than the head.
constexpr int kThreads = 9;

using OnError = std::function<void(const std::exception&)>;

// CAF is built without ThreadSanitizer, which therefore cannot see that a mailbox synchronizes
// sender and receiver. These functions annotate that happens-before edge.
#ifdef __SANITIZE_THREAD__
void hand_over(const void* service) { __tsan_release(const_cast<void*>(service)); }
void take_over(const void* service) { __tsan_acquire(const_cast<void*>(service)); }
#else
void hand_over(const void* /*service*/) {}
void take_over(const void* /*service*/) {}
#endif

/// The state that a service shares with its CAF actor.
struct Turns {
  const OnError& on_error;
  std::atomic<bool> stopped = false;
  /// The callbacks that wait for a simulated pause of the service to end. It is nullopt when the
  /// service is not paused.
  std::optional<std::vector<Action>> held{};
};

void take_turn(Action& letter, Turns& turns) {
  take_over(&turns);
  if (turns.stopped) return;
  if (turns.held) return turns.held->push_back(std::move(letter));
  try {
    // Move the callback out of the message, so that its captures are destroyed as soon as it has
    // run.
    std::exchange(letter, nullptr)();
  } catch (const std::exception& error) {
    turns.on_error(error);
  }
  hand_over(&turns);
}

caf::behavior run_actions(caf::event_based_actor* /*self*/, Turns* turns) {
  return {[turns](Action& letter)
              __attribute__((no_sanitize("thread"))) { take_turn(letter, *turns); }};
}

/// Exits the process after a service has thrown, since its state is then unknown. The cluster copes
/// with a dead process, but not with an inconsistent one.
[[noreturn]] void exit_after(const std::exception& error) {
  report(std::string("a service failed: ") + error.what());
  _exit(1);
}

struct OnErrors {
  OnError in_action = exit_after;
  OnError in_message = [](const std::exception& error) {
    report(std::string("closing a link after a bad message: ") + error.what());
  };
};

[[noreturn]] void exit_for_want_of_threads() {
  report(describe_failed_start("cannot start a thread", EAGAIN));
  _exit(1);
}

/// A handler that forwards a connection's events (incoming messages and disconnection) from the
/// network thread to a service's mailbox.
class Relay final : public link::Handler {
 public:
  Relay(link::Io& service, link::Handler& handler, const OnError& on_error)
      : service_(service), handler_(handler), on_error_(on_error) {}

  void on_message(LinkId link, wire::Reader message) override {
    if (handler_.intercept(message)) return;
    service_.post([this, link, kept = wire::keep(message)] {
      try {
        handler_.on_message(link, *kept);
      } catch (const std::exception& error) {
        on_error_(error);
        service_.close(link);
      }
    });
  }

  void on_closed(LinkId link, const Failure& why) override {
    service_.post([this, link, why] { handler_.on_closed(link, why); });
  }

 private:
  link::Io& service_;
  link::Handler& handler_;
  const OnError& on_error_;
};

/// Provides one service with its event loop, timers and network access, using a CAF actor.
class Service final : public link::Io {
 public:
  Service(caf::actor_system& system, bool is_real, link::Links& links, const OnErrors& on_errors)
      : system_(system),
        is_real_(is_real),
        links_(links),
        on_errors_(on_errors),
        actor_(system.spawn<caf::hidden>(run_actions, &turns_)) {}

  LinkId connect(const Address& address, link::Target target, link::Handler& handler) override {
    return links_.connect(address, target, relay_to(handler));
  }
  void accept(link::Target target, link::Handler& handler) override {
    links_.accept(target, relay_to(handler));
  }
  void send_frame(LinkId link, std::span<const std::byte> frame) override {
    links_.send_frame(link, frame);
  }
  void send_parts(LinkId link, std::span<const std::byte> first,
                  std::span<const std::byte> second) override {
    links_.send_parts(link, first, second);
  }
  void close(LinkId link) override { links_.close(link); }

  [[nodiscard]] TimePoint now() const override {
    return is_real_ ? steady_now() : monotonic() - paused_;
  }
  [[nodiscard]] TimePoint monotonic() const override { return system_.clock().now(); }
  void after(Duration delay, Action action) override {
    // CAF's timers use the monotonic clock, but the service's clock leaves out any time for which
    // the process was paused. So after a pause a timer fires early by the service's clock, and must
    // be set again for the remaining time.
    Action when_due = [this, due = later(now(), delay), action = std::move(action)]() mutable {
      const Duration left = due - now();
      left > Duration::zero() ? after(left, std::move(action)) : action();
    };
    system_.clock().schedule_message(later(monotonic(), delay),
                                     caf::actor_cast<caf::strong_actor_ptr>(actor_),
                                     letter_of(std::move(when_due)));
  }
  void post(Action action) override {
    if (actor_) actor_->enqueue(letter_of(std::move(action)), nullptr);
  }

  void stop() { turns_.stopped = true; }

  void pause() {
    turns_.held.emplace();
    paused_at_ = monotonic();
  }

  void resume() {
    paused_ += monotonic() - paused_at_;
    // Run the callbacks that were queued during the simulated pause right away, so that later
    // messages cannot overtake them.
    std::vector<Action> letters = std::exchange(turns_.held, {}).value_or(std::vector<Action>{});
    for (Action& letter : letters) take_turn(letter, turns_);
  }
  /// Stops the service and drops its handle to its CAF actor. Call this before the actor system is
  /// destroyed. The service itself must outlive that system, since the actor refers to it.
  void retire() {
    stop();
    actor_ = nullptr;
  }

 private:
  caf::mailbox_element_ptr letter_of(Action action) {
    auto letter = caf::make_mailbox_element(nullptr, caf::make_message_id(), {}, std::move(action));
    hand_over(&turns_);
    return letter;
  }

  Relay& relay_to(link::Handler& handler) {
    return relays_.try_emplace(&handler, *this, handler, on_errors_.in_message).first->second;
  }

  caf::actor_system& system_;
  bool is_real_;
  link::Links& links_;
  const OnErrors& on_errors_;
  Turns turns_{on_errors_.in_action};
  Duration paused_{};  ///< The total time spent in simulated pauses.
  TimePoint paused_at_{};
  caf::actor actor_;
  std::map<link::Handler*, Relay> relays_;
};

struct Config : caf::actor_system_config {
  explicit Config(Host::Mode mode) {
    // Use work sharing: CAF's default work-stealing scheduler polls, and an idle cluster must use
    // no CPU.
    set("scheduler.policy",
        mode == Host::Mode::threads ? caf::atom("sharing") : caf::atom("testing"));
    set("scheduler.max-threads", kThreads);
    set("logger.verbosity", caf::atom("quiet"));
    set("logger.inline-output", true);
  }
};

}  // namespace

struct Host::State {
  explicit State(Mode mode) : has_threads(mode == Mode::threads), config(mode), system(config) {
    system.await_actors_before_shutdown(false);
    if (has_threads) return;
    const OnError keep = [this](const auto& /*error*/) { thrown = std::current_exception(); };
    on_errors = {keep, keep};
    // The test clock would otherwise start at the real time, and runs would not be reproducible.
    by_hand().clock().current_time = TimePoint(std::chrono::hours(1));
  }

  caf::scheduler::test_coordinator& by_hand() {
    return static_cast<caf::scheduler::test_coordinator&>(system.scheduler());
  }

  bool has_threads;
  OnErrors on_errors;
  std::exception_ptr thrown;
  std::list<Service> services;
  Config config;
  caf::actor_system system;
};

Host::Host(Mode mode) {
  // If CAF cannot start one of its threads, it throws, and then crashes during stack unwinding. So
  // construct the actor system on a thread with no catch handler, where the exception calls
  // std::terminate without unwinding.
  const auto usual = std::set_terminate(exit_for_want_of_threads);
  start_thread("rlrun-service", [&] { state_ = std::make_unique<State>(mode); }).join();
  std::set_terminate(usual);
}

Host::~Host() {
  // Stop the services first, because CAF fires all remaining timers when it shuts down.
  for (Service& service : state_->services) service.retire();
}

link::Io& Host::add_service(link::Links& links) {
  if (state_->has_threads && std::ssize(state_->services) == kThreads) {
    throw std::logic_error("a service would have no thread; raise kThreads");
  }
  return state_->services.emplace_back(state_->system, state_->has_threads, links,
                                       state_->on_errors);
}

void Host::stop(link::Io& service) { static_cast<Service&>(service).stop(); }

void Host::pause(link::Io& service) { static_cast<Service&>(service).pause(); }

void Host::resume(link::Io& service) { static_cast<Service&>(service).resume(); }

bool Host::step(std::uint64_t pick) {
  auto& jobs = state_->by_hand().jobs;
  if (jobs.empty()) return false;
  std::swap(jobs.front(), jobs[pick % jobs.size()]);
  state_->by_hand().run_once();
  if (state_->thrown) std::rethrow_exception(std::exchange(state_->thrown, nullptr));
  return true;
}

TimePoint Host::now() const { return state_->by_hand().clock().now(); }

TimePoint Host::next_timer() const {
  const auto& timers = state_->by_hand().clock().schedule();
  return timers.empty() ? kNever : timers.begin()->first;
}

void Host::advance(Duration time) { state_->by_hand().advance_time(time); }

}  // namespace rlrun::service

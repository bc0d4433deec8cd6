#include "runtime/service/host.hpp"

#include <unistd.h>

#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>
#include <caf/event_based_actor.hpp>
#include <caf/scheduler/test_coordinator.hpp>
#include <caf/send.hpp>
#include <list>

#include "base/fd.hpp"
#include "base/log.hpp"
#include "base/signals.hpp"

CAF_ALLOW_UNSAFE_MESSAGE_TYPE(rlrun::Action)

namespace rlrun::service {
namespace {

/// One for each service of a process, so that none waits for another's disk.
constexpr int kThreads = 4;

caf::behavior run_actions(caf::event_based_actor* /*self*/, const std::atomic<bool>* stopped) {
  return {[stopped](const Action& action) {
    if (*stopped) return;
    try {
      action();
    } catch (const std::exception& error) {
      // Its state is unknown now. The cluster copes with a dead process, not with a confused one.
      report(std::string("a service failed: ") + error.what());
      _exit(1);
    }
  }};
}

[[noreturn]] void exit_for_want_of_threads() {
  report(describe_failed_start("cannot start a thread", EAGAIN));
  _exit(1);
}

/// Carries a link's events from the thread that reads it into a service's mailbox.
class Relay final : public link::Handler {
 public:
  Relay(link::Io& service, link::Handler& handler) : service_(service), handler_(handler) {}

  void on_message(LinkId link, wire::Reader message) override {
    service_.post([this, link, kept = wire::keep(message)] {
      try {
        handler_.on_message(link, *kept);
      } catch (const std::exception& error) {
        report(std::string("closing a link after a bad message: ") + error.what());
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
};

class Service final : public link::Io {
 public:
  Service(caf::actor_system& system, link::Links& links, const std::atomic<bool>& stopped)
      : system_(system), links_(links), actor_(system.spawn(run_actions, &stopped)) {}

  LinkId connect(const Address& address, link::Target target, link::Handler& handler) override {
    return links_.connect(address, target, relay_to(handler));
  }
  void accept(link::Target target, link::Handler& handler) override {
    links_.accept(target, relay_to(handler));
  }
  void send_frame(LinkId link, std::span<const std::byte> frame) override {
    links_.send_frame(link, frame);
  }
  void close(LinkId link) override { links_.close(link); }

  [[nodiscard]] TimePoint now() const override { return system_.clock().now(); }
  void after(Duration delay, Action action) override {
    system_.clock().schedule_message(
        now() + delay, caf::actor_cast<caf::strong_actor_ptr>(actor_),
        caf::make_mailbox_element(nullptr, caf::make_message_id(), {}, std::move(action)));
  }
  void post(Action action) override { caf::anon_send(actor_, std::move(action)); }

 private:
  Relay& relay_to(link::Handler& handler) {
    return relays_.try_emplace(&handler, *this, handler).first->second;
  }

  caf::actor_system& system_;
  link::Links& links_;
  caf::actor actor_;
  std::map<link::Handler*, Relay> relays_;
};

struct Config : caf::actor_system_config {
  explicit Config(Host::Mode mode) {
    // CAF's default policy polls, and an idle cluster must take no CPU.
    set("scheduler.policy",
        mode == Host::Mode::threads ? caf::atom("sharing") : caf::atom("testing"));
    set("scheduler.max-threads", kThreads);
    set("logger.verbosity", caf::atom("quiet"));
    set("logger.inline-output", true);
  }
};

}  // namespace

struct Host::State {
  State(link::Links& all_links, Mode mode) : links(all_links), config(mode), system(config) {
    system.await_actors_before_shutdown(false);
  }

  caf::scheduler::test_coordinator& by_hand() {
    return dynamic_cast<caf::scheduler::test_coordinator&>(system.scheduler());
  }

  link::Links& links;
  /// CAF fires the timers that are left when it shuts down, and their services are gone by then.
  std::atomic<bool> stopped = false;
  Config config;
  caf::actor_system system;
  std::list<Service> services;
};

Host::Host(link::Links& links, Mode mode) {
  // If one of its threads does not start, CAF throws, and crashes while it unwinds. On a thread
  // with no handler, nothing is unwound.
  const auto usual = std::set_terminate(exit_for_want_of_threads);
  start_thread("rlrun-service", [&] { state_ = std::make_unique<State>(links, mode); }).join();
  std::set_terminate(usual);
}
Host::~Host() { state_->stopped = true; }

link::Io& Host::add_service() {
  return state_->services.emplace_back(state_->system, state_->links, state_->stopped);
}

bool Host::run() { return state_->by_hand().run() > 0; }

void Host::advance(Duration time) { state_->by_hand().advance_time(time); }

}  // namespace rlrun::service

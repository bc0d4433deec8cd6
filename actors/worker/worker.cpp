#include "actors/worker/worker.hpp"

#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <filesystem>

#include "actors/core/process.hpp"
#include "actors/worker/inspector.hpp"
#include "actors/worker/instance.hpp"
#include "actors/worker/service_host.hpp"
#include "base/log.hpp"
#include "base/process/child.hpp"
#include "base/process/signals.hpp"
#include "base/text.hpp"
#include "runtime/discovery/worker_spec.hpp"
#include "runtime/refs/value_wire.hpp"
#include "runtime/wire/worker_files.hpp"
#include "runtime/worker/snapshot_writer.hpp"

namespace rlrun::detail {
namespace {

/// After a call that took longer than this, the worker reads its incoming messages before it starts
/// the next call. The long call may have waited for a process that meanwhile cancelled the next
/// one.
constexpr std::chrono::microseconds kLongCall{100};

thread_local const worker::Runner* this_runner = nullptr;

/// Maps the list of running calls that this worker shares with the daemon. It is never unmapped.
std::span<CallId> map_running_calls(std::size_t count) {
  const Fd file(wire::kRunningCallsFd);
  void* slots =
      mmap(nullptr, count * sizeof(CallId), PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
  if (slots == MAP_FAILED) throw_errno("cannot map the list of running calls");
  return {static_cast<CallId*>(slots), count};
}

/// Exits a child that a method has forked, and that has also returned or thrown from the method.
/// Only the parent may answer the call (C6).
[[noreturn]] void end_forked_copy(const refs::Outcome& outcome) {
  const auto* failure = std::get_if<Failure>(&outcome);
  if (failure != nullptr) report("a forked child ends: " + failure->text);
  _exit(failure != nullptr ? 1 : 0);
}

class Worker {
 public:
  Worker(Process& process, wire::StartWorker::Reader start)
      : process_(process),
        title_(fmt::format("{} on {}", process.role.name, process.self.node.hostname)),
        daemon_(process.loop.network(), process.daemon(), link::Target::workers, "the daemon"),
        inbox_(process.loop.network(), process.holds, process.ids,
               {title_, worker::retention_for(start, process.node_timeout),
                Duration{start.getCallLimit()}, map_running_calls(start.getConcurrency()),
                [this](const std::string& how) {
                  daemon_.tell(report([&](auto to) { to.setStuck(wire::text(how)); }));
                }}),
        activity_(steady_now(), start.getConcurrency()) {
    if (start.getSaves())
      snapshot_writer_.emplace(process.control, inbox_, process.ids, process.role.actor);
  }

  void construct(wire::StartWorker::Reader start) {
    if (start.getConstructor() == 0) return;
    must("failed in its constructor", [&] {
      instance_.construct(start.getConstructor(),
                          adopt([&] { return refs::read(start.getArguments(), process_.holds); }));
    });
    if (!start.hasSnapshot() || !snapshot_writer_) return;
    must("failed to restore its snapshot", [&] {
      instance_.restore(
          adopt([&] { return snapshot_writer_->restore(start.getSnapshot(), process_.holds); }));
    });
  }

  /// Starts a service's program, and returns once it is ready.
  void host(wire::Service::Reader service) {
    must("could not start",
         [&] { host_.emplace(service, process_.self.node.address, process_.role.incarnation); });
    bool ready = false;
    tend([&] { ready = host_->await_ready(); });
    if (!ready) finish();
  }

  [[noreturn]] void serve(int concurrency) {
    std::generate_n(std::back_inserter(threads_), concurrency - 1,
                    [&] { return start_thread("rlrun-call", [this] { run_calls(); }); });
    link::Listeners listeners = link::open_listeners(process_.daemon().host);
    const Address address = listeners.address;
    link::Network& network = process_.loop.network();
    link::Lock lock = process_.loop.lock();
    network.accept(link::worker_target(process_.role.actor, process_.role.incarnation), inbox_);
    network.accept(link::Target::inspector, inspector_);
    network.listen(std::move(listeners));
    daemon_.tell(report([&](auto to) {
      wire::write(to.initReady(), address);
      if (host_) wire::write(to.initEndpoint(), host_->endpoint());
    }));
    lock.unlock();
    if (host_) {
      threads_.push_back(start_thread("rlrun-service", [this] {
        tend([&] { host_->watch(); });
        finish();
      }));
    }
    run_calls();
  }

 private:
  [[noreturn]] void run_calls() {
    link::Lock lock = process_.loop.lock();
    worker::Runner& runner = inbox_.add_runner();
    this_runner = &runner;
    const std::uint32_t thread = runners_++;
    for (;;) {
      process_.loop.wait(lock, kNever, [&] { return inbox_.has_call(); });
      const TimePoint start = steady_now();
      const auto call = inbox_.take(runner);
      const TimePoint end = call ? handle(lock, runner, *call, thread, start) : start;
      // Flush the answer now, so that it is not lost if the next call kills this process.
      process_.loop.network().flush();
      if (inbox_.has_call() && end - start > kLongCall) {
        process_.loop.wait(lock, start, [] { return false; });
      }
    }
  }

  link::RpcClient::Build report(std::function<void(wire::WorkerReport::Builder)> fill) const {
    return [this, fill = std::move(fill)](wire::Builder message) {
      auto body = message.initWorkerReport();
      body.setActor(raw(process_.role.actor));
      body.setIncarnation(process_.role.incarnation);
      fill(body);
    };
  }

  /// Runs `step`; if it throws, this incarnation dies with that error as its cause. The loop's lock
  /// must not be held.
  void must(const char* otherwise, const Action& step) {
    try {
      step();
    } catch (...) {
      die_of(fmt::format("{}: {}", otherwise, exception_text()));
    }
  }

  /// Runs `step` for a service. If it throws an `Error`, the service's program gets SIGTERM and its
  /// grace period, and then this incarnation dies with that error as its cause.
  void tend(const Action& step) {
    try {
      step();
    } catch (const Error& error) {
      host_->end_program();
      die_of(error.what());
    }
  }

  [[noreturn]] void die_of(const std::string& why) {
    std::fflush(nullptr);
    process_.ask(daemon_, report([&](auto to) { to.setFailing(wire::text(why)); }));
    _exit(1);
  }

  [[noreturn]] void finish() {
    link::Lock lock = process_.loop.lock();
    daemon_.tell(report([](auto to) { to.setFinished(); }));
    process_.loop.network().flush();
    lock.unlock();
    host_->idle();
  }

  refs::Value adopt(const std::function<refs::Value()>& read) {
    link::Lock lock = process_.loop.lock();
    refs::Value value = read();
    process_.await_holds(lock);
    return value;
  }

  /// Runs one call and answers it. Returns the time at which it ended, or `start` if it was
  /// refused.
  TimePoint handle(link::Lock& lock, worker::Runner& runner, const worker::IncomingCall& call,
                   std::uint32_t thread, TimePoint start) {
    const auto found = instance_.find(call.method, call.signature_hash);
    if (const auto* refusal = std::get_if<Failure>(&found)) {
      inbox_.finish(runner);
      inbox_.answer(runner, *refusal);
      return start;
    }
    const Callable& method = *std::get<const Callable*>(found);
    runner.method = method.method.name;
    activity_.begin(thread, call.id.caller, method.method.name, start);
    if (process_.role.depth > 0) {
      process_.self.incarnation = call.attempt;
      process_.maker = raw(call.id.caller) + call.method;
    }
    lock.unlock();
    refs::Outcome outcome = instance_.run(method, call.arguments);
    if (process_.loop.is_forked_copy()) end_forked_copy(outcome);
    if (auto* failure = std::get_if<Failure>(&outcome)) failure->text += last_lines();
    refs::Value state;
    if (snapshot_writer_) must("failed to save its snapshot", [&] { state = save(); });
    lock.lock();
    const TimePoint end = steady_now();
    activity_.end(thread, std::holds_alternative<Failure>(outcome), end);
    inbox_.finish(runner);
    snapshot_writer_ ? commit(lock, *snapshot_writer_, runner, std::move(outcome), state)
                     : inbox_.answer(runner, std::move(outcome));
    return snapshot_writer_ ? steady_now() : end;
  }

  std::string last_lines() {
    std::fflush(stderr);
    const auto answer = process_.ask(daemon_, report([](auto to) { to.setRunning(); }));
    return quote_last_lines(wire::read(answer->getLastLines()));
  }

  refs::Value save() {
    refs::Value state = instance_.save();
    link::Lock lock = process_.loop.lock();
    if (const auto excess = settle(lock, state, "its snapshot")) excess->raise();
    return state;
  }

  /// Waits for the refs in `value`. Returns a failure if it exceeds the limits of a control
  /// message.
  std::optional<Failure> settle(link::Lock& lock, const refs::Value& value, const char* what) {
    process_.wait(
        lock, kNever, [&] { return refs::is_ready(value); },
        [&] { return fmt::format("a ref in {}", what); });
    return refs::exceeds_limits(value, wire::kMaxControlBytes);
  }

  void commit(link::Lock& lock, worker::SnapshotWriter& snapshot_writer, worker::Runner& runner,
              refs::Outcome outcome, const refs::Value& state) {
    if (const auto* result = std::get_if<refs::Value>(&outcome)) {
      if (const auto excess = settle(lock, *result, "a result")) outcome = *excess;
    }
    bool committed = false;
    snapshot_writer.commit(runner, outcome, state, [&] { committed = true; });
    process_.wait(
        lock, kNever, [&] { return committed; },
        [&] { return process_.control.peer() + " to store its snapshot"; });
  }

  Process& process_;
  std::string title_;
  link::RpcClient daemon_;
  worker::Inbox inbox_;
  std::optional<worker::SnapshotWriter> snapshot_writer_;
  Instance instance_{title_};
  worker::Activity activity_;
  std::uint32_t runners_ = 0;
  Inspector inspector_{process_.loop.network(), process_.role.client, instance_, activity_};
  std::optional<ServiceHost> host_;
  std::vector<std::jthread> threads_;
};

/// Resets LD_LIBRARY_PATH, which the daemon may have extended for this executable, so that the
/// programs an actor starts do not load copies of another host's libraries. The dynamic loader has
/// already read it for this process.
void restore_library_path(wire::StartWorker::Reader start) {
  constexpr const char* kName = "LD_LIBRARY_PATH";
  Environment meant = wire::read(start.getEnvironment());
  meant.merge(wire::read(start.getProgram().getEnvironment()));
  // NOLINTNEXTLINE(concurrency-mt-unsafe): there is no other thread yet
  meant.contains(kName) ? setenv(kName, meant.at(kName).c_str(), 1) : unsetenv(kName);
}

}  // namespace

void run_worker(Fd spec_file) {
  const auto spec = discovery::read_spec(spec_file.path());
  const auto start = spec->getStart();
  if (start.hasService()) {
    // NOLINTBEGIN(concurrency-mt-unsafe): there is no other thread yet
    setenv(discovery::kSpecVariable, spec_file.path().c_str(), 1);
    setenv("RLRUN_CLUSTER", spec->getDriver().getCluster().getName().cStr(), 1);
    // NOLINTEND(concurrency-mt-unsafe)
  } else {
    spec_file.reset();
  }
  restore_library_path(start);
  outlive_job_signals();
  std::setvbuf(stdout, nullptr, _IOLBF, BUFSIZ);
  prctl(PR_SET_NAME, start.getName().cStr());

  Process& process = Process::start(
      std::make_unique<discovery::HeadClient>(discovery::contact_in(*spec)), spec->getDriver(),
      {wire::read(start.getName()),
       link::worker_client(ActorId{start.getActor()}, start.getIncarnation()),
       ActorId{start.getActor()}, start.getRank(), start.getIncarnation(), start.getDepth()});
  // The worker is never destroyed, even if this thread throws, since its other threads never end.
  auto* worker = new Worker(process, start);
  start.hasService() ? worker->host(start.getService()) : worker->construct(start);
  worker->serve(start.getConcurrency());
}

}  // namespace rlrun::detail

bool rlrun::cancelled() { return detail::this_runner != nullptr && detail::this_runner->cancelled; }

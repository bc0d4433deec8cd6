#include "actors/worker/worker.hpp"

#include <fmt/format.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <cstdio>

#include "actors/worker/call_runner.hpp"
#include "actors/worker/inspector.hpp"
#include "actors/worker/service_worker.hpp"
#include "base/process/signals.hpp"
#include "runtime/discovery/worker_spec.hpp"
#include "runtime/refs/value_wire.hpp"

namespace rlrun::detail {
namespace {

/// A worker process. It owns the worker's components, and starts them in order.
class Worker {
 public:
  explicit Worker(Process& process) : process_(process) {}

  [[noreturn]] void run(wire::StartWorker::Reader start) {
    // Create the call runner before any user code runs. Its constructor closes an inherited
    // shared-memory file descriptor, which would otherwise leak into processes that user code
    // starts.
    CallRunner& runner = runner_.emplace(process_, daemon_, instance_, start, title_);
    if (start.hasService()) {
      service_.emplace(process_, daemon_, start.getService());
    } else if (start.getConstructor() != 0) {
      construct(start);
      if (start.hasSnapshot()) runner.restore(start.getSnapshot());
    }
    std::generate_n(std::back_inserter(threads_), start.getConcurrency() - 1,
                    [&] { return start_thread("rlrun-call", [&runner] { runner.run(); }); });
    listen(runner);
    if (service_) threads_.push_back(start_thread("rlrun-service", [this] { service_->watch(); }));
    runner.run();
  }

 private:
  void construct(wire::StartWorker::Reader start) {
    daemon_.must("failed in its constructor", [&] {
      link::Lock lock = process_.loop.lock();
      const refs::Value arguments = refs::read(start.getArguments(), process_.holds);
      process_.await_holds(lock);
      lock.unlock();
      instance_.construct(start.getConstructor(), arguments);
    });
  }

  /// Accepts calls, and tells the daemon that this worker is ready.
  void listen(CallRunner& runner) {
    link::Listeners listeners = link::open_listeners(process_.daemon().host);
    const Address address = listeners.address;
    link::Network& network = process_.loop.network();
    const link::Lock lock = process_.loop.lock();
    network.accept(link::worker_target(process_.role.actor, process_.role.incarnation),
                   runner.inbox());
    network.accept(link::Target::inspector,
                   inspector_.emplace(network, process_.role.client, instance_, runner.activity()));
    network.listen(std::move(listeners));
    daemon_.tell([&](auto to) {
      wire::write(to.initReady(), address);
      if (service_) wire::write(to.initEndpoint(), service_->endpoint());
    });
  }

  Process& process_;
  std::string title_ = fmt::format("{} on {}", process_.role.name, process_.self.node.hostname);
  DaemonLink daemon_{process_};
  Instance instance_{title_};
  std::optional<CallRunner> runner_;
  std::optional<Inspector> inspector_;
  std::optional<ServiceWorker> service_;
  std::vector<std::jthread> threads_;
};

/// Restores LD_LIBRARY_PATH, to which the daemon may have added libraries copied from the driver's
/// host. The dynamic loader has already read the variable for this process, and programs that the
/// actor starts must not load those copies.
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
  (new Worker(process))->run(start);
}

}  // namespace rlrun::detail

#include "actors/worker/worker.hpp"

#include <sys/prctl.h>
#include <unistd.h>

#include <cstdio>

#include "actors/worker/inspector.hpp"
#include "actors/worker/service_worker.hpp"
#include "base/log.hpp"
#include "base/process/signals.hpp"
#include "runtime/discovery/worker_spec.hpp"
#include "runtime/refs/value_wire.hpp"

namespace rlrun::detail {
namespace {

/// A worker process. It owns the worker's components, and starts them in order.
class Worker {
 public:
  Worker(Process& process, wire::StartWorker::Reader start, const MakeExecutor& make_executor)
      : process_(process),
        server_(process, daemon_, start),
        executor_(make_executor(server_, start)) {}

  void run(wire::StartWorker::Reader start) {
    if (start.hasService()) {
      service_.emplace(process_, daemon_, start.getService());
    } else if (start.getConstructor() != 0) {
      construct(start);
    }
    if (start.getSaves()) {
      Snapshots& snapshots = server_.keep_snapshots(*executor_);
      if (start.hasSnapshot()) snapshots.restore(start.getSnapshot());
    }
    std::generate_n(std::back_inserter(threads_), start.getConcurrency() - 1,
                    [&] { return start_thread("rlrun-call", [this] { executor_->serve(); }); });
    listen();
    if (service_) threads_.push_back(start_thread("rlrun-service", [this] { service_->watch(); }));
    executor_->serve();
  }

 private:
  void construct(wire::StartWorker::Reader start) {
    daemon_.must("failed in its constructor", [&] {
      link::Lock lock = process_.loop.lock();
      const refs::Value arguments = refs::read(start.getArguments(), process_.holds);
      process_.await_recorded(lock, refs::holds_in(arguments));
      lock.unlock();
      executor_->construct(start.getConstructor(), arguments);
    });
  }

  /// Accepts calls, and tells the daemon that this worker is ready.
  void listen() {
    link::Listeners listeners = link::open_listeners(process_.daemon().host);
    const Address address = listeners.address;
    link::Network& network = process_.loop.network();
    const link::Lock lock = process_.loop.lock();
    network.accept(link::worker_target(process_.role.actor, process_.role.incarnation),
                   server_.inbox);
    network.accept(link::Target::inspector,
                   inspector_.emplace(network, process_.role.client, *executor_, server_.activity));
    network.listen(std::move(listeners));
    daemon_.tell([&](auto to) {
      wire::write(to.initReady(), address);
      if (service_) wire::write(to.initEndpoint(), service_->endpoint());
    });
  }

  Process& process_;
  DaemonLink daemon_{process_};
  /// It comes before the executor, since it closes an inherited descriptor that would otherwise
  /// leak into the processes that the user's code starts.
  CallServer server_;
  std::unique_ptr<Executor> executor_;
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

void run_worker(Fd spec_file, const MakeExecutor& make_executor) {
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
  process.python = wire::read(start.getPython());
  // The worker is never destroyed, even if this thread throws, since its other threads never end.
  (new Worker(process, start, make_executor))->run(start);
}

}  // namespace

void run_if_worker(const MakeExecutor& make_executor) {
  const auto spec = numeric_variable(current_environment(), "RLRUN_WORKER");
  if (!spec) return;
  // Unset RLRUN_WORKER, so that a program which this worker starts does not become a worker too.
  unsetenv("RLRUN_WORKER");  // NOLINT(concurrency-mt-unsafe): there is no other thread yet
  try {
    run_worker(Fd(static_cast<int>(*spec)), make_executor);
  } catch (const std::exception& error) {
    report(error.what());
  }
  // Exit instead of throwing: the rest of `main` is driver code, which a worker must not run.
  _exit(1);
}

}  // namespace rlrun::detail

#include "actors/worker/service_worker.hpp"

namespace rlrun::detail {

ServiceWorker::ServiceWorker(Process& process, DaemonLink& daemon, wire::Service::Reader service)
    : process_(process), daemon_(daemon) {
  daemon_.must("could not start", [&] {
    host_.emplace(service, process_.self().node.address, process_.role.incarnation);
  });
  bool ready = false;
  tend([&] { ready = host_->await_ready(); });
  if (!ready) finish();
}

void ServiceWorker::watch() {
  tend([&] { host_->watch(); });
  finish();
}

void ServiceWorker::tend(const Action& step) {
  try {
    step();
  } catch (const Error& error) {
    host_->end_program();
    daemon_.die_of(error.what());
  }
}

void ServiceWorker::finish() {
  link::Lock lock = process_.loop.lock();
  daemon_.tell([](auto to) { to.setFinished(); });
  process_.loop.network().flush();
  lock.unlock();
  host_->idle();
}

}  // namespace rlrun::detail

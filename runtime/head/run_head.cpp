#include "runtime/head/run_head.hpp"

#include <unistd.h>

#include "runtime/head/head.hpp"
#include "runtime/head/journal/sqlite_storage.hpp"
#include "runtime/head/log_service.hpp"
#include "runtime/service/server.hpp"

namespace rlrun::head {
namespace {

constexpr std::chrono::seconds kLogServiceGrace{2};

}  // namespace

void run_head(ClusterSpec cluster, link::Credentials credentials, link::Listeners listeners,
              const std::filesystem::path& journal, int lifeline, const Action& on_ending) {
  raise_descriptor_limit();
  discount_pauses(cluster.node_timeout);
  cluster.pid = getpid();
  SqliteStorage disk(journal);
  service::Server& server = service::Server::create(std::move(credentials));
  std::promise<void> ready;
  // The log service is leaked on purpose: the head process exits without destroying any of its
  // services.
  auto* log_service = new LogService(server.add_service(), cluster.log_folder, cluster.job);
  cluster.log = std::bind_front(&LogService::add, log_service);
  auto* head = new Head(
      cluster, [&]() -> link::Io& { return server.add_service(); }, disk,
      [&] { ready.set_value(); });
  ready.get_future().wait();
  server.when_readable(lifeline, head->control_service(), [&] {
    on_ending();
    head->shut_down([&] {
      log_service->when_written([&] { server.finish(0); });
      head->control_service().after(kLogServiceGrace, [&] { server.finish(0); });
    });
  });
  server.run(std::move(listeners));
}

}  // namespace rlrun::head

#include "runtime/head/head.hpp"

#include "runtime/head/directory.hpp"
#include "runtime/service/server.hpp"

namespace rlrun::head {

void run_head(const ClusterSpec& cluster, link::Credentials credentials, link::Listeners listeners,
              int lifeline, const Action& on_ending) {
  raise_descriptor_limit();
  service::Server& server = service::Server::create(std::move(credentials));
  Directory directory(server.add_service());
  link::Io& io = server.add_service();
  Control control(io, cluster, directory);
  server.when_readable(lifeline, io, [&] {
    on_ending();
    control.shut_down([&] { server.finish(0); });
  });
  server.run(std::move(listeners));
}

}  // namespace rlrun::head

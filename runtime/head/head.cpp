#include "runtime/head/head.hpp"

#include <unistd.h>

#include "runtime/head/control.hpp"
#include "runtime/head/directory.hpp"
#include "runtime/head/journal_file.hpp"
#include "runtime/head/logbook.hpp"
#include "runtime/service/server.hpp"

namespace rlrun::head {

namespace {

constexpr std::chrono::seconds kLogbookGrace{2};

}  // namespace

struct Head::Services {
  Services(const ClusterSpec& cluster, const std::function<link::Io&()>& add_service, Disk& disk,
           const Records& records)
      : writer(add_service()),
        directory_io(add_service(), writer, disk),
        control_io(add_service(), writer, disk),
        directory(directory_io, records),
        control(control_io, cluster, directory) {}

  Clock& writer;
  Journal directory_io;
  Journal control_io;
  Directory directory;
  Control control;
};

Head::Head(const ClusterSpec& cluster, const std::function<link::Io&()>& add_service, Disk& disk,
           Action on_ready) {
  const auto records = std::make_shared<Records>(disk.read());
  services_ = std::make_unique<Services>(cluster, add_service, disk, *records);
  control_service().post([this, records, on_ready = std::move(on_ready)] {
    services_->control.restore(*records);
    on_ready();
  });
}

Head::~Head() = default;

Clock& Head::control_service() { return services_->control_io; }

void Head::shut_down(Action done) { services_->control.shut_down(std::move(done)); }

void run_head(ClusterSpec cluster, link::Credentials credentials, link::Listeners listeners,
              const std::filesystem::path& journal, int lifeline, const Action& on_ending) {
  raise_descriptor_limit();
  cluster.pid = getpid();
  JournalFile disk(journal);
  service::Server& server = service::Server::create(std::move(credentials));
  std::promise<void> ready;
  // Never destroyed, like everything that a server runs.
  auto* logbook = new Logbook(server.add_service(), cluster.log_folder, cluster.job);
  cluster.log = std::bind_front(&Logbook::add, logbook);
  auto* head = new Head(
      cluster, [&]() -> link::Io& { return server.add_service(); }, disk,
      [&] { ready.set_value(); });
  ready.get_future().wait();
  server.when_readable(lifeline, head->control_service(), [&] {
    on_ending();
    head->shut_down([&] {
      logbook->when_written([&] { server.finish(0); });
      head->control_service().after(kLogbookGrace, [&] { server.finish(0); });
    });
  });
  server.run(std::move(listeners));
}

}  // namespace rlrun::head

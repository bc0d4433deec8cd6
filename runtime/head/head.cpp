#include "runtime/head/head.hpp"

#include "runtime/head/control/control.hpp"
#include "runtime/head/objects/directory.hpp"

namespace rlrun::head {

struct Head::Services {
  Services(const ClusterSpec& cluster, const std::function<link::Io&()>& add_service,
           JournalStorage& disk, const Records& records)
      : writer(add_service()),
        directory_io(add_service(), writer, disk),
        control_io(add_service(), writer, disk),
        directory(directory_io, records, cluster.head),
        control(control_io, cluster, directory) {}

  Clock& writer;
  Journal directory_io;
  Journal control_io;
  Directory directory;
  Control control;
};

Head::Head(const ClusterSpec& cluster, const std::function<link::Io&()>& add_service,
           JournalStorage& disk, Action on_ready) {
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

}  // namespace rlrun::head

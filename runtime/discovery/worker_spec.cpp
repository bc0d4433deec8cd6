#include "runtime/discovery/worker_spec.hpp"

#include "base/os/files.hpp"
#include "base/text.hpp"

namespace rlrun::discovery {

wire::Kept<wire::WorkerSpec> read_spec(const std::filesystem::path& path) {
  const std::string bytes = read_file(path, wire::kMaxFrameBytes);
  return wire::keep(wire::FrameReader(bytes_of(bytes)).root<wire::WorkerSpec>());
}

Contact contact_in(wire::WorkerSpec::Reader spec) {
  const auto cluster = spec.getDriver().getCluster();
  return {wire::read(cluster.getHead()),
          {std::string(wire::view(spec.getKey())), ClusterId{cluster.getId()}},
          "cluster " + wire::read(cluster.getName())};
}

}  // namespace rlrun::discovery

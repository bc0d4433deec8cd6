#include "runtime/discovery/worker_spec.hpp"

#include "base/os/files.hpp"
#include "base/text.hpp"

namespace rlrun::discovery {

wire::Kept<wire::WorkerBrief> read_brief(const std::filesystem::path& path) {
  const std::string bytes = read_file(path, wire::kMaxFrameBytes);
  return wire::keep(wire::FrameReader(bytes_of(bytes)).root<wire::WorkerBrief>());
}

Contact contact_in(wire::WorkerBrief::Reader brief) {
  const auto cluster = brief.getDriver().getCluster();
  return {wire::read(cluster.getHead()),
          {std::string(wire::view(brief.getKey())), ClusterId{cluster.getId()}},
          "cluster " + wire::read(cluster.getName())};
}

}  // namespace rlrun::discovery

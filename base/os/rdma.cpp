#include "base/os/rdma.hpp"

#include <algorithm>
#include <fstream>

namespace rlrun {

std::vector<RdmaPort> active_rdma_ports(const std::filesystem::path& cards) {
  const auto line_of = [](const std::filesystem::path& file) {
    std::string line;
    std::getline(std::ifstream(file), line);
    return line;
  };
  std::vector<RdmaPort> ports;
  std::error_code absent;
  for (const auto& card : std::filesystem::directory_iterator(cards, absent)) {
    for (const auto& port : std::filesystem::directory_iterator(card.path() / "ports", absent)) {
      if (!line_of(port.path() / "state").ends_with("ACTIVE")) continue;
      ports.push_back({card.path().filename().string() + ":" + port.path().filename().string(),
                       line_of(port.path() / "link_layer") == "InfiniBand"});
    }
  }
  std::ranges::sort(ports, {}, &RdmaPort::name);
  return ports;
}

}  // namespace rlrun

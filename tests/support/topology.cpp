#include "support/topology.hpp"

#include <fmt/format.h>

namespace rlrun::test {
namespace {

std::string sets(unsigned cores, unsigned nodes) {
  return fmt::format(
      R"(cpuset="{0:#x}" complete_cpuset="{0:#x}" nodeset="{1:#x}" complete_nodeset="{1:#x}")",
      cores, nodes);
}

std::string bridge(unsigned bus) {
  std::string xml = fmt::format(
      R"(<object type="Bridge" bridge_type="0-1" depth="0" bridge_pci="0000:[{0:02x}-{0:02x}]">)",
      bus);
  for (const int device : {0, 1}) {
    xml += fmt::format(
        R"(<object type="PCIDev" pci_busid="0000:{:02x}:{:02x}.0" pci_type="0302 [10de:2330] [10de:16c1] a1"/>)",
        bus, device);
  }
  return xml + "</object>";
}

}  // namespace

std::string two_socket_topology(unsigned cores_a_socket) {
  const unsigned all = (1U << (2 * cores_a_socket)) - 1;
  std::string xml = fmt::format(
      R"(<topology version="2.0"><object type="Machine" os_index="0" {} allowed_cpuset="{:#x}" allowed_nodeset="0x3">)",
      sets(all, 3), all);
  for (const unsigned socket : {0U, 1U}) {
    const std::string own =
        sets(((1U << cores_a_socket) - 1) << (socket * cores_a_socket), 1U << socket);
    xml += fmt::format(
        R"(<object type="Package" os_index="{0}" {1}><object type="NUMANode" os_index="{0}" {1}/>)",
        socket, own);
    for (unsigned core = socket * cores_a_socket; core < (socket + 1) * cores_a_socket; ++core) {
      xml += fmt::format(R"(<object type="PU" os_index="{}" {}/>)", core,
                         sets(1U << core, 1U << socket));
    }
    xml += bridge(2 * socket + 1) + bridge(2 * socket + 2) + "</object>";
  }
  return xml + "</object></topology>\n";
}

}  // namespace rlrun::test

#pragma once

#include <string>

namespace rlrun::test {

/// hwloc's XML for a node of two sockets. Each has its own memory, and two PCI bridges with two
/// GPUs on each.
std::string two_socket_topology(unsigned cores_a_socket);

}  // namespace rlrun::test

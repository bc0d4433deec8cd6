// One connection to one host, from the start of ssh to the end of the node there.
#pragma once

#include "launchers/ssh/bootstrap.hpp"
#include "launchers/ssh/hosts.hpp"
#include "launchers/ssh/remote_node_spec.hpp"

namespace rlrun::ssh {

struct Visit {
  Host host;
  Brief brief;
  std::vector<std::string> ssh_options{};
  std::vector<std::string> set_up{};
};

/// These are the exit statuses of a process that pays a visit.
enum class Parting {
  orderly = 0,  ///< The cluster has ended, or has sent the node away.
  never_ran = 1,
  set_up_failed = 2,
  lost = 3,
};

struct Farewell {
  Parting parting = Parting::never_ran;
  std::string cause{};
};

/// It blocks for all that time.
Farewell pay_visit(const Visit& visit, const Luggage& luggage);

}  // namespace rlrun::ssh

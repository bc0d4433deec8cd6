// The head: its services, and its process.
#pragma once

#include <filesystem>

#include "runtime/head/books.hpp"
#include "runtime/link/greeting.hpp"
#include "runtime/link/sockets.hpp"

namespace rlrun::head {

class Head {
 public:
  /// It goes on from what `disk` has. Links may open once `on_ready` has run, in a service.
  Head(const ClusterSpec& cluster, const std::function<link::Io&()>& add_service, Disk& disk,
       Action on_ready);
  ~Head();

  Clock& control_service();
  /// In the control service.
  void shut_down(Action done);

 private:
  struct Services;
  std::unique_ptr<Services> services_;
};

/// Serves until `lifeline` is readable; then runs `on_ending`, ends the cluster, and exits.
[[noreturn]] void run_head(ClusterSpec cluster, link::Credentials credentials,
                           link::Listeners listeners, const std::filesystem::path& journal,
                           int lifeline, const Action& on_ending);

}  // namespace rlrun::head

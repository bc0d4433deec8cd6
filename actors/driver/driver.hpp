#pragma once

#include <rlrun/session.hpp>

#include "actors/driver/console.hpp"
#include "actors/driver/local_cluster.hpp"
#include "actors/driver/worker_image.hpp"

namespace rlrun::detail {

/// What a `Session` owns: the driver's registration with the head, and its cluster if it made one.
class Driver {
 public:
  struct Spec {
    std::vector<std::string> arguments{};  ///< The arguments that C++ workers are started with.
    std::vector<std::string> python{};     ///< For a Python driver, its workers' command.
    /// The cluster to join. The default is RLRUN_CLUSTER, or else a new one of one node.
    std::optional<std::string> cluster{};
  };

  /// Joins the cluster. It exits instead if an earlier command of the job has stopped for a
  /// requeue.
  static Session open(Spec spec);
  /// Returns the exit status of a driver that has run to its end: 0, or the one that requeues its
  /// Slurm job if `stop_requested()` has told it to stop for that.
  static int exit_status();

  explicit Driver(Spec spec);
  ~Driver() { Process::get().close(); }

  WorkerImage& program() { return *program_; }
  Console& console() { return *console_; }  // NOLINT(bugprone-unchecked-optional-access)

 private:
  std::optional<LocalCluster> local_cluster_;
  std::shared_ptr<WorkerImage> program_;
  std::optional<Console> console_;
};

}  // namespace rlrun::detail

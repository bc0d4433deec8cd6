// Runs each worker under a shim: a small process that supervises the worker and its descendants
// (see shim/main.cpp).
#pragma once

#include "base/clock.hpp"
#include "base/os/temporary_folder.hpp"
#include "base/process/child.hpp"
#include "objectstore/mapping/mapping.hpp"
#include "runtime/node/common/lease.hpp"
#include "runtime/node/workers/shim/contract.hpp"

namespace rlrun::node {

/// The state shared by a node's shims, the processes that each supervise one worker: the shim
/// executable, and the node's heartbeat deadlines, which are kept in shared memory.
class Shims {
 public:
  Shims();

  /// Publishes the start time and deadlines of the node's current heartbeat lease to all shims.
  /// This function and `has_lease` are thread-safe.
  void set_lease(const LeaseTerm& term);
  [[nodiscard]] bool has_lease() const;

 private:
  friend class Tree;
  [[nodiscard]] shim::Lease& shared() const {
    return *reinterpret_cast<shim::Lease*>(lease_.bytes().data());
  }

  Fd program_;
  Fd lease_file_;
  objectstore::Mapping lease_;
  std::set<pid_t> living_;
};

/// The process tree of one worker: its shim, the worker and all its descendants.
class Tree {
 public:
  /// How a worker ended. `fenced` means that it was killed because its node had lost contact with
  /// the head for too long.
  struct End {
    ExitStatus status;
    bool fenced = false;
  };

  /// Starts the worker, and throws if it cannot. With `with_scratch`, the worker's RLRUN_SCRATCH
  /// variable names an empty folder that is removed once all its processes are gone.
  Tree(Shims& shims, Command worker, bool with_scratch);

  [[nodiscard]] pid_t worker() const { return worker_; }
  /// Returns the shim's pidfd, which becomes readable when `wait` will not block for long.
  [[nodiscard]] int fd() const { return shim_.pidfd(); }
  void kill();
  void ask_to_end() const;
  /// Waits until the worker and all its descendants have exited, and returns how the worker ended.
  End wait();

 private:
  Child start(Command worker);
  std::optional<shim::Notice> receive();

  Shims& shims_;
  /// The worker's scratch folder, if any. Both the daemon and the worker's shim process remove it,
  /// so that it is cleaned up even if the daemon has died.
  std::unique_ptr<TemporaryFolder> scratch_;
  Fd socket_;
  Child shim_;
  pid_t worker_ = 0;
};

}  // namespace rlrun::node

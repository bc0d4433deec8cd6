// Workers' process trees, each under a shim (see shim/main.cpp).
#pragma once

#include "base/clock.hpp"
#include "base/os/temporary_folder.hpp"
#include "base/process/child.hpp"
#include "objectstore/mapping/mapping.hpp"
#include "runtime/node/common/lease.hpp"
#include "runtime/node/workers/shim/contract.hpp"

namespace rlrun::node {

/// What all shims of a daemon share.
class Shims {
 public:
  Shims();

  /// These two may be called from any thread.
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

/// A worker and all its descendants.
class Tree {
 public:
  struct End {
    ExitStatus status;
    bool fenced = false;
  };

  /// Throws if the worker cannot be started. A tree `with_scratch` finds an empty folder in
  /// RLRUN_SCRATCH, which goes with it.
  Tree(Shims& shims, Command worker, bool with_scratch);

  [[nodiscard]] pid_t worker() const { return worker_; }
  /// Becomes readable when `wait` will not take long.
  [[nodiscard]] int fd() const { return shim_.pidfd(); }
  void kill();
  void ask_to_end() const;
  /// When it returns, no process of the tree is left.
  End wait();

 private:
  Child start(Command worker);
  std::optional<shim::Notice> receive();

  Shims& shims_;
  /// The shim removes it too, in case the daemon is dead.
  std::unique_ptr<TemporaryFolder> scratch_;
  Fd socket_;
  Child shim_;
  pid_t worker_ = 0;
};

}  // namespace rlrun::node

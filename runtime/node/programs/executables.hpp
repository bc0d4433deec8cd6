// A node's cache of each driver's executable, as it was when that driver started.
#pragma once

#include <sys/stat.h>

#include <functional>
#include <map>
#include <variant>
#include <vector>

#include "base/os/fd.hpp"
#include "runtime/link/rpc_client.hpp"
#include "runtime/node/common/live_drivers.hpp"

namespace rlrun::node {

class Executables {
 public:
  /// A file from which workers can be started.
  struct Executable {
    std::string path;
    /// Whether this file is a copy of the driver's executable. A copy is not at the original path,
    /// so it cannot find its libraries through $ORIGIN.
    bool is_copy = false;
  };
  using Waiter = std::function<void(const std::variant<Executable, Failure>&)>;

  /// `store` is the address of this node's object store.
  Executables(link::Io& io, Address store)
      : store_(io, std::move(store), link::Target::store, "the object store") {}

  /// Passes the driver's executable to `waiter`. It uses the local file at the driver's path if
  /// that file's hash matches, and otherwise a copy from the object store. With `cached`, the copy
  /// is kept on disk for later drivers and clusters.
  void obtain(DriverId driver, wire::Program::Reader program, bool cached, Waiter waiter);
  void forget(const HasEnded& has_ended);

 private:
  /// One driver's open executable, and the callers that wait for it.
  struct Entry {
    Fd file;
    bool is_copy = false;
    /// The file's mtime when it was opened. A different mtime means that the file was overwritten
    /// in place, which changes its content even for an open descriptor.
    timespec modified{};
    std::vector<Waiter> waiters;
    std::filesystem::path cache{};

    [[nodiscard]] bool is_usable() const;
    [[nodiscard]] Executable executable() const;
  };

  void on_opened(DriverId driver, std::size_t size, wire::Reader answer);

  link::RpcClient store_;
  std::map<DriverId, Entry> entries_;
};

}  // namespace rlrun::node

// The executable of each driver, as it was when that driver started.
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
  struct Executable {
    std::string path;
    bool is_copy = false;  ///< It cannot find libraries relative to itself.
  };
  using Waiter = std::function<void(const std::variant<Executable, Failure>&)>;

  /// `store` is this node's.
  Executables(link::Io& io, Address store)
      : store_(io, std::move(store), link::Target::store, "the object store") {}

  /// Takes the file at the driver's path if it has the right hash, and else a copy from the store.
  /// With `cached`, that copy is kept on disk for later drivers and clusters.
  void obtain(DriverId driver, wire::Program::Reader program, bool cached, Waiter waiter);
  void forget(const HasEnded& has_ended);

 private:
  struct Entry {
    Fd file;
    bool is_copy = false;
    timespec modified{};  ///< A file that is written over in place keeps its descriptor.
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

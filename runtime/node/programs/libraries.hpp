// A service that lets this host run the workers of a driver on another host. It copies each of the
// driver's shared libraries that is missing here or has a different version here. It is a separate
// service because it blocks on disk I/O.
#pragma once

#include <deque>

#include "base/hash.hpp"
#include "base/os/files.hpp"
#include "runtime/link/rpc_client.hpp"
#include "runtime/node/common/live_drivers.hpp"
#include "runtime/node/programs/file_cache.hpp"

namespace rlrun::node {

class Libraries {
 public:
  /// A callback that gets the folder of the copied libraries, or an empty string if no copy was
  /// needed.
  using Waiter = std::function<void(const std::variant<std::string, Failure>&)>;

  explicit Libraries(link::Io& io)
      : io_(io), origin_(io, {}, link::Target::files, "the driver's host") {}

  /// Copies to this host the driver's shared libraries that the worker needs and the host lacks. It
  /// is thread-safe, and `waiter` runs on this service's event loop.
  void obtain(wire::Kept<wire::WorkerSpec> spec, Waiter waiter);
  void forget(HasEnded has_ended);

 private:
  /// A queued request to fetch a driver's shared libraries. Requests are handled one at a time, so
  /// that no file is copied twice.
  struct Job {
    wire::Kept<wire::WorkerSpec> spec;
    Waiter waiter;
    unsigned next = 0;
    /// The hashes of the libraries that this host lacks, by file name.
    std::map<std::string, std::string> lacking{};
  };
  /// A library that is being copied into the cache.
  struct Download {
    explicit Download(const std::string& sum) : expected(sum), draft(copy_with(sum), 0700) {}
    std::string expected;
    Draft draft;
    Checksum checksum;
    std::size_t bytes = 0;
  };

  [[nodiscard]] wire::StartWorker::Reader start() const { return jobs_.front().spec->getStart(); }
  [[nodiscard]] wire::File::Reader library() const {
    return start().getProgram().getLibraries()[jobs_.front().next];
  }

  /// Runs `step`. If it throws, the current request to fetch libraries fails with that error.
  void attempt(const Action& step);
  void ask(const link::RpcClient::Build& build, void (Libraries::*on_answer)(wire::Reader));
  /// Falls back to this host's own version of each library that has not been copied yet. It is used
  /// when the driver's host is unreachable, and throws if a library is missing from this host.
  void do_without_origin(const std::string& why);
  void go_on();
  void on_described(wire::Reader answer);
  void ask_for_bytes();
  void on_bytes(wire::Reader answer);
  void finish(const std::variant<std::string, Failure>& outcome);

  link::Io& io_;
  link::RpcClient origin_;
  std::string origins_socket_;
  FileSums sums_;
  std::deque<Job> jobs_;
  std::optional<Download> download_;
  /// The folder that holds each driver's copied shared libraries, keyed by driver id and library
  /// count. A driver that loads more libraries later therefore gets a new folder.
  std::map<std::pair<DriverId, unsigned>, std::string> folders_;
};

}  // namespace rlrun::node

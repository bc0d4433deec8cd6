// The service that writes the cluster's log and reads it for `rlrun logs`. It is a separate service
// because it blocks on disk I/O. Output that the disk cannot keep up with is dropped and its bytes
// are counted, so no actor waits for the log.
#pragma once

#include <atomic>

#include "runtime/link/links.hpp"
#include "runtime/logs/cluster_log.hpp"

namespace rlrun::head {

class LogService final : link::Handler {
 public:
  LogService(link::Io& io, const std::filesystem::path& folder, std::string job)
      : io_(io), folder_(folder), writer_(folder, std::move(job)) {
    io_.accept(link::Target::log_service, *this);
  }

  /// Queues `entry` for writing. Thread-safe.
  void add(logs::Entry entry);
  /// Runs `action` once the entries queued so far are written. Thread-safe.
  void when_written(Action action) { io_.post(std::move(action)); }

 private:
  void on_message(LinkId link, wire::Reader message) override;
  void on_closed(LinkId /*link*/, const Failure& /*why*/) override {}
  void write(const logs::Entry& entry);

  link::Io& io_;
  std::filesystem::path folder_;
  logs::Writer writer_;
  std::atomic<std::size_t> queued_bytes_ = 0;
  std::atomic<std::size_t> dropped_bytes_ = 0;
  bool has_failed_ = false;
};

}  // namespace rlrun::head

#pragma once

#include <rlrun/ref.hpp>

#include <filesystem>
#include <functional>
#include <memory>
#include <string>

namespace rlrun {
namespace detail {
class Driver;
}

/// A lifecycle event of an actor or a node. `kind` is "start", "death", "restart", "node_lost" or
/// "node_left". For a death, `text` gives the cause.
struct Event {
  std::string kind, actor, node, text;
};

/// A driver's connection to a cluster. Destroying it ends every actor that the driver made and did
/// not detach.
class Session {
 public:
  Session(Session&&) noexcept;
  ~Session();

  /// Calls `listener` for each later event, in order, on one of rlrun's threads. The listener is
  /// called until the session ends, so it must own what it uses.
  void on_event(std::function<void(const Event&)> listener) const;
  /// Also appends each actor's output, from now on, to a file of its own in `folder`.
  void log_to(const std::filesystem::path& folder) const;

  /// Adds a line to what `rlrun logs` shows. The text is truncated at 64 KiB.
  void log(const std::string& text) const;

  /// Makes `rlrun dashboard` show the metrics.jsonl and the events.jsonl in `folder`.
  void show_run(const std::filesystem::path& folder) const;

  /// Ships a shared library that only workers load, for the workers that start from now on. Nodes
  /// that lack the library or its dependencies get a copy, which `dlopen` finds by its file name.
  void bring_library(const std::filesystem::path& library) const;

  /// Returns whether the program should stop: it has received SIGTERM, SIGUSR1 or `rlrun stop`, or
  /// Slurm's time limit is near. Calling this method opts in to graceful shutdown. From the first
  /// call on, those signals and `rlrun stop` no longer terminate the program, which must exit by
  /// itself.
  [[nodiscard]] bool stop_requested() const;
  /// Returns a ref that becomes ready when the program is asked to stop, as by SIGTERM. Once this
  /// method has been called, such a request no longer terminates the program, which must exit by
  /// itself. When the ref is ready, also call `stop_requested()`, or `run_main` will not return the
  /// exit status that requeues the Slurm job.
  [[nodiscard]] Ref<void> stopping() const;

 private:
  friend detail::Driver;
  explicit Session(std::unique_ptr<detail::Driver> driver);

  std::unique_ptr<detail::Driver> driver_;
};

/// Joins the cluster that started this program, or starts a one-node cluster of its own. Call it
/// first in `main`: each worker runs this same executable, and in a worker `init` serves calls and
/// never returns.
[[nodiscard]] Session init(int argc, char** argv);

/// Makes this process print and log "[redacted]" in place of `secret` from now on, in rlrun's
/// messages and in its actors' output.
void redact(const std::string& secret);

/// Runs a driver from `main`: calls `init` and then `driver`, and returns 0. If either throws, it
/// ends the session, prints the message and returns 1 instead of aborting. It returns 75 if
/// `stop_requested()` has told the driver to stop for a requeue of its Slurm job.
int run_main(int argc, char** argv, const std::function<void(const Session&)>& driver);

}  // namespace rlrun

#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>

namespace rlrun {
namespace detail {
class Driver;
}

/// `kind` is "start", "death", "restart", "node_lost" or "node_left". For a death, `text` gives the
/// cause.
struct Event {
  std::string kind, actor, node, text;
};

/// A driver's stay in a cluster. Its end is the end of every actor that the driver made.
class Session {
 public:
  Session(Session&&) noexcept;
  ~Session();

  /// `listener` hears of later events, in order, on a thread of rlrun's. It is called until the
  /// session ends, so it must own what it uses.
  void on_event(std::function<void(const Event&)> listener) const;
  /// From now on each actor's output is also added to a file of its own in `folder`.
  void log_to(const std::filesystem::path& folder) const;

  /// Adds a line to what `rlrun logs` shows. It is cut at 64 KiB.
  void log(const std::string& text) const;

  /// `rlrun dashboard` then draws the metrics.jsonl and the events.jsonl of that folder.
  void show_run(const std::filesystem::path& folder) const;

  /// For a library that only workers load: nodes that lack it, or what it needs, get a copy, which
  /// `dlopen` finds by its file name. It must come before the first actor or task.
  void bring_library(const std::filesystem::path& library) const;

  /// Whether SIGTERM, SIGUSR1 or `rlrun stop` has come, or Slurm's time limit is near. Until the
  /// first call, the first three end the program, as usual; from then on, ending is up to it.
  [[nodiscard]] bool stop_requested() const;

 private:
  friend Session init(int argc, char** argv);
  explicit Session(std::unique_ptr<detail::Driver> driver);

  std::unique_ptr<detail::Driver> driver_;
};

/// Joins the cluster that started this program, or starts a one-node cluster of its own. In a
/// worker, which is this program started again, it serves calls and never returns: call it first.
[[nodiscard]] Session init(int argc, char** argv);

/// From now on, this process prints and logs "[redacted]" in place of `secret`, in rlrun's messages
/// and in its actors' output.
void redact(const std::string& secret);

/// For `main`: calls `init` and then `driver`, and returns 0. If either throws, it ends the
/// session, prints the message and returns 1, where an uncaught exception would abort. It returns
/// 75 if `stop_requested()` has told the driver to stop for a requeue of its Slurm job.
int run_main(int argc, char** argv, const std::function<void(const Session&)>& driver);

}  // namespace rlrun

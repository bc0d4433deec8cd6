#include "rl/tracking/folder_lock.hpp"

#include <rlrun/errors.hpp>

#include <fmt/format.h>
#include <fnmatch.h>
#include <sys/file.h>
#include <unistd.h>

#include <fstream>

#include "base/log.hpp"
#include "base/os/environment.hpp"
#include "base/os/files.hpp"
#include "rl/common/waiting.hpp"

namespace rlrun::rl {
namespace {

/// How long a requeued Slurm job waits after it takes over the lock. Its earlier attempt may still
/// be running, and needs this time to notice the takeover and exit.
constexpr std::chrono::seconds kHandOverLimit{5};

/// One attempt of a Slurm job, as the lock file records it. Each requeue begins a new attempt.
/// Outside Slurm the lock file is empty.
struct Attempt {
  std::string job;
  std::uint64_t restarts = 0;

  static Attempt own() {
    const auto id = variable("SLURM_JOB_ID");
    if (!id) return {};
    return {fmt::format("{}:{}", variable("SLURM_CLUSTER_NAME").value_or(""), *id),
            numeric_variable(current_environment(), "SLURM_RESTART_COUNT").value_or(0)};
  }

  /// Reads the lock file. The file is reopened each time, because NFS guarantees that another
  /// node's writes are visible only after a fresh open.
  static Attempt in(const std::filesystem::path& path) {
    Attempt attempt;
    std::ifstream(path) >> attempt.job >> attempt.restarts;
    return attempt;
  }

  [[nodiscard]] bool follows(const Attempt& other) const {
    return !job.empty() && job == other.job && restarts > other.restarts;
  }

  void write_to(const Fd& file, const std::filesystem::path& path) const {
    const std::string what = "cannot write " + path.string();
    check(ftruncate(file.get(), 0), what);
    if (!job.empty()) write_all(file.get(), fmt::format("{} {}\n", job, restarts), what);
    fsync(file.get());
  }
};

enum class Locking : std::uint8_t { taken, busy, unsupported };

Locking try_lock(const Fd& file) {
  if (flock(file.get(), LOCK_EX | LOCK_NB) == 0) return Locking::taken;
  return errno == EWOULDBLOCK ? Locking::busy : Locking::unsupported;
}

[[noreturn]] void yield_to(const char* taker, const std::filesystem::path& folder) {
  report(fmt::format("{} has taken {} over", taker, folder.string()));
  _exit(1);
}

}  // namespace

bool FolderLock::is_lock(const std::string& content) {
  return content.empty() ||
         fnmatch("*([![:space:]]):+([0-9]) +([0-9])\n", content.c_str(), FNM_EXTMATCH) == 0;
}

FolderLock::FolderLock(const std::filesystem::path& folder)
    : file_(open_to_append(folder / ".lock")) {
  const std::filesystem::path path = folder / ".lock";
  const Attempt own = Attempt::own();
  const auto refuse = [&] {
    throw Error(fmt::format("another run is writing to {}; give this one its own output_dir",
                            folder.string()));
  };
  const auto takes_lock = [&] { return try_lock(file_) == Locking::taken; };
  const Locking locking = try_lock(file_);
  if (locking != Locking::taken && own.follows(Attempt::in(path))) {
    own.write_to(file_, path);
    const TimePoint deadline = deadline_after(kHandOverLimit);
    poll_until({}, [&] { return takes_lock() || steady_now() >= deadline; });
    if (locking == Locking::busy && !takes_lock()) {
      remove(path);
      file_ = open_to_append(path);
      if (!takes_lock()) refuse();
    }
  } else if (locking == Locking::busy) {
    refuse();
  }
  lease_.emplace(folder / ".rlrun-lease", locking != Locking::unsupported,
                 [=] { yield_to("another run", folder); });
  if (!lease_->is_held()) refuse();
  own.write_to(file_, path);
  if (own.job.empty()) return;
  watcher_ = std::jthread([=](const std::stop_token& done) {
    if (poll_until(done, [&] { return Attempt::in(path).follows(own); }, std::chrono::seconds(1)))
      yield_to("a later attempt of this job", folder);
  });
}

}  // namespace rlrun::rl

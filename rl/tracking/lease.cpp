#include "rl/tracking/lease.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <fstream>

#include "base/ids.hpp"
#include "base/log.hpp"
#include "base/os/environment.hpp"
#include "base/os/fd.hpp"
#include "rl/common/waiting.hpp"

namespace rlrun::rl {
namespace {

constexpr std::chrono::seconds kRenewalInterval{1};
constexpr std::chrono::seconds kLeaseTerm{5};

}  // namespace

Lease::Lease(std::filesystem::path path, bool has_lock, Action on_loss)
    : path_(std::move(path)),
      holder_(fmt::format("{:016x}", random_number())),
      locked_on_(has_lock ? host_name() : "") {
  const std::string found = read();
  // A holder that had the lock on this same host must have ended.
  if (!found.empty() && !(has_lock && found.ends_with(" " + locked_on_))) {
    report(fmt::format("waiting {} s to see whether another run still writes to {}",
                       kLeaseTerm.count(), path_.parent_path().string()));
    std::this_thread::sleep_for(kLeaseTerm);
    if (const std::string now = read(); now != found && !now.empty()) return;
  }
  // Of processes that find the lease free at the same time, the last to write it has it. One that
  // has the lock does not wait for that, and learns of a rival when it first renews.
  write();
  if (!has_lock) std::this_thread::sleep_for(kRenewalInterval);
  if (is_anothers()) return;

  renewer_ = std::jthread([this, on_loss = std::move(on_loss)](const std::stop_token& done) {
    const auto is_lost = [this] {
      if (is_anothers()) return true;
      try {
        write();
      } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the run reports a failing disk
      }
      return false;
    };
    if (poll_until(done, is_lost, kRenewalInterval)) on_loss();
  });
}

Lease::~Lease() {
  if (!is_held()) return;
  renewer_ = {};
  if (!is_anothers()) unlink(path_.c_str());
}

std::string Lease::read() const {
  std::string line;
  std::getline(std::ifstream(path_), line);
  return line;
}

bool Lease::is_anothers() const {
  const std::string line = read();
  return !line.empty() && !line.starts_with(holder_);
}

void Lease::write() {
  // The file is opened anew each time, so that a network file system shows it to other nodes. It
  // is never truncated, so a reader never finds it empty. Only its first line counts.
  const std::string what = "cannot write " + path_.string();
  const Fd file(check(open(path_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666), what));
  write_all(file.get(), fmt::format("{} {:016x} {}\n", holder_, ++renewals_, locked_on_), what);
}

}  // namespace rlrun::rl

#include "cli/inspect/poller.hpp"

#include <rlrun/errors.hpp>

#include <fmt/format.h>

#include <thread>

#include "base/log.hpp"

namespace rlrun::cli {

void Poller::pause(const std::string& awaited, const std::string& why) {
  const std::string what = fmt::format("waiting for {}: {}", awaited, why);
  if (steady_now() >= deadline_) throw Timeout("timed out " + what);
  if (steady_now() >= notice_) {
    report(what);
    notice_ = kNever;
  }
  std::this_thread::sleep_for(interval_);
}

}  // namespace rlrun::cli

#include "rl/tracking/trackers.hpp"

#include <fmt/format.h>

#include "base/log.hpp"
#include "base/process/signals.hpp"
#include "base/process/stop_notice.hpp"
#include "rl/common/json.hpp"

namespace rlrun::rl {

Trackers::Trackers(const Config& config, const std::filesystem::path& folder,
                   const std::map<std::string, std::string>& settings) {
  if (config.trackers.empty()) return;
  // As the helper's first call, it is repeated if the helper has died.
  helper_.emplace(PythonProcess::Call{"trackers.follow.start",
                                      {{"folder", folder.string()},
                                       {"trackers", json::value_from(config.trackers)},
                                       {"settings", json::value_from(settings)}},
                                      std::chrono::minutes(1)});
  starter_ = std::jthread([this] { ask({"trackers.follow.ping", {}, std::chrono::minutes(1)}); });
}

Trackers::~Trackers() {
  if (!helper_) return;
  starter_.join();
  const bool is_pressed =
      job_signal() != 0 || StopNotice::inherited().has(StopNotice::Flag::posted);
  const int seconds = is_pressed ? 5 : 60;
  ask({"trackers.follow.finish", {{"seconds", seconds}}, std::chrono::seconds(seconds + 5)});
}

void Trackers::ask(const PythonProcess::Call& call) try {
  helper_->call(call);
} catch (const std::exception& error) {
  report(fmt::format("the trackers lack some of this run: {}", error.what()));
}

}  // namespace rlrun::rl

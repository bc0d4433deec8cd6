// `Usage` keeps usage.json: the hours and GPU-hours of all of a run's attempts, including work that
// was rolled back.
#pragma once

#include <filesystem>

#include "base/clock.hpp"

namespace rlrun::rl {

class Usage {
 public:
  explicit Usage(const std::filesystem::path& run);

  /// Records that the run holds `count` more GPUs from now on.
  void add_gpus(double count);
  /// Updates the usage totals. Writes them to usage.json if `surely` is true, or if the last write
  /// was at least 10 s ago.
  void note(bool surely);

 private:
  void catch_up();

  std::filesystem::path path_;
  double gpus_ = 0;
  double hours_ = 0;
  double gpu_hours_ = 0;
  TimePoint counted_ = steady_now();
  TimePoint written_ = counted_;
};

}  // namespace rlrun::rl

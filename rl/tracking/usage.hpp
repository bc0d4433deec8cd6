// usage.json: the hours and GPU-hours of all of a run's attempts, rolled back or not.
#pragma once

#include <filesystem>

#include "base/clock.hpp"

namespace rlrun::rl {

class Usage {
 public:
  explicit Usage(const std::filesystem::path& run);

  /// The run holds that many more from now on.
  void add_gpus(double count);
  /// Writes the file, if `surely` or if it was not just written.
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

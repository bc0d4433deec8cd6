#include "rl/tracking/usage.hpp"

#include <fmt/format.h>

#include <utility>

#include "base/log.hpp"
#include "rl/common/json.hpp"

namespace rlrun::rl {
namespace {

constexpr std::chrono::seconds kUsageInterval{10};

}  // namespace

Usage::Usage(const std::filesystem::path& run) : path_(run / "usage.json") {
  if (!exists(path_)) return;
  try {
    const boost::json::object earlier = read_json_object(path_);
    hours_ = earlier.at("hours").to_number<double>();
    gpu_hours_ = earlier.at("gpu_hours").to_number<double>();
  } catch (const std::exception&) {
    report(path_.string() + " is damaged, so hours are counted anew");
  }
}

void Usage::catch_up() {
  const TimePoint now = steady_now();
  const double hours = in_seconds(now - std::exchange(counted_, now)) / 3600;
  hours_ += hours;
  gpu_hours_ += hours * gpus_;
}

void Usage::add_gpus(double count) {
  catch_up();
  gpus_ += count;
}

void Usage::note(bool surely) {
  catch_up();
  if (!surely && counted_ < written_ + kUsageInterval) return;
  written_ = counted_;
  replace_file(path_, fmt::format("{{\"hours\":{},\"gpu_hours\":{}}}\n", hours_, gpu_hours_));
}

}  // namespace rlrun::rl

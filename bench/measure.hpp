// Timing, and the one format in which the benchmarks report.
#pragma once

#include <algorithm>
#include <chrono>
#include <iostream>
#include <numeric>
#include <string>
#include <string_view>
#include <vector>

namespace bench {

inline constexpr std::size_t kMiB = std::size_t{1} << 20U;
inline constexpr std::size_t kGiB = 1024 * kMiB;
inline constexpr std::size_t kLarge = 256 * kMiB;
inline constexpr double kWindowSeconds = 1.5;

double seconds_of(const auto& action) {
  const auto start = std::chrono::steady_clock::now();
  action();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

inline double percentile(std::vector<double> samples, double share) {
  std::ranges::sort(samples);
  return samples.at(static_cast<std::size_t>(share * static_cast<double>(samples.size())));
}

double median_of(int repeats, auto measure) {
  std::vector<double> samples(repeats);
  std::ranges::generate(samples, measure);
  return percentile(samples, 0.5);
}

/// Of each call of `action`, back to back for one window.
std::vector<double> durations(const auto& action, int warm_up) {
  for (int i = 0; i < warm_up; ++i) action();
  std::vector<double> samples;
  double total = 0;
  while (total < kWindowSeconds) total += samples.emplace_back(seconds_of(action));
  return samples;
}

double rate_of(const auto& action, int warm_up) {
  const std::vector<double> samples = durations(action, warm_up);
  return static_cast<double>(samples.size()) / std::accumulate(samples.begin(), samples.end(), 0.0);
}

/// A line "CASE VALUE". report.py knows the cases.
inline void report(std::string_view name, double value) {
  std::cout << name << ' ' << value << '\n' << std::flush;
}

/// The median and the 99th percentile.
void report_round_trip(const std::string& name, const auto& action) {
  const std::vector<double> trips = durations(action, 300);
  report(name + "_p50_us", 1e6 * percentile(trips, 0.5));
  report(name + "_p99_us", 1e6 * percentile(trips, 0.99));
}

}  // namespace bench

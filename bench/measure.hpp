// Timing, and the one format in which the benchmarks report.
#pragma once

#include <algorithm>
#include <chrono>
#include <iostream>
#include <string_view>
#include <vector>

namespace bench {

inline constexpr std::size_t kMiB = std::size_t{1} << 20U;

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

/// A line "CASE VALUE". The cases that Ray has too have its names, from ray_peer.py.
inline void report(std::string_view name, double value) {
  std::cout << name << ' ' << value << '\n' << std::flush;
}

}  // namespace bench

#pragma once

#include <unordered_map>

#include "runtime/refs/stream.hpp"
#include "simulation/world.hpp"

namespace rlrun::simulation {

/// Checks C7 for streams, which are known by their calls' tokens.
class StreamChecker {
 public:
  void on_yield(std::uint32_t stream, std::size_t index) {
    require(index < read_[stream].count + refs::kWindowItems,
            "C7: stream {} runs more than a window ahead of its reader", stream);
  }
  /// `run` tells apart the runs of a call that is retried.
  void on_item(std::uint32_t stream, std::uint32_t run, std::size_t index) {
    Read& read = read_[stream];
    require(index == read.count, "C7: stream {} gives item {} in place of item {}", stream, index,
            read.count);
    require(read.count++ == 0 || run == read.run, "C7: stream {} has items of two runs", stream);
    read.run = run;
  }
  void on_clean_end(std::uint32_t stream, std::size_t length) {
    require(read_[stream].count == length, "C7: stream {} ends after {} of {} items", stream,
            read_[stream].count, length);
  }

 private:
  struct Read {
    std::size_t count = 0;
    std::uint32_t run = 0;
  };
  std::unordered_map<std::uint32_t, Read> read_;
};

}  // namespace rlrun::simulation

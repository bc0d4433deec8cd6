// `EventFile` is the TensorBoard event file in a run's tensorboard/, which mirrors metrics.jsonl.
#pragma once

#include <filesystem>
#include <iosfwd>
#include <string>

#include "base/os/fd.hpp"

namespace rlrun::rl {

class EventFile {
 public:
  /// Replaces the run's earlier event files with one that has these `lines` of metrics.jsonl. So no
  /// reader sees a step twice, even one that does not handle restarts.
  EventFile(const std::filesystem::path& folder, std::istream& lines);

  void add(const std::string& line) const;

 private:
  std::filesystem::path path_;
  Fd file_;
};

}  // namespace rlrun::rl

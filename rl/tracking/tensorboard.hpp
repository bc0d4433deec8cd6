// A run's tensorboard/ folder, which mirrors metrics.jsonl.
#pragma once

#include <filesystem>
#include <iosfwd>
#include <string>

#include "base/os/fd.hpp"

namespace rlrun::rl {

class EventFile {
 public:
  /// Replaces the folder's earlier files by one with these `lines` of metrics.jsonl. So no reader
  /// sees a step twice, whether or not it knows what a restart means.
  EventFile(const std::filesystem::path& folder, std::istream& lines);

  void add(const std::string& line) const;

 private:
  std::filesystem::path path_;
  Fd file_;
};

}  // namespace rlrun::rl

// `EventFile` is the TensorBoard event file in a run's tensorboard/, which mirrors metrics.jsonl.
#pragma once

#include <filesystem>
#include <iosfwd>
#include <string>

#include "base/os/fd.hpp"

namespace rlrun::rl {

class EventFile {
 public:
  /// Replaces the run's earlier event files with one that is built from `lines`, the content of
  /// metrics.jsonl. That way no step appears twice after a rollback, even to a reader that ignores
  /// TensorBoard's restart markers.
  EventFile(const std::filesystem::path& folder, std::istream& lines);

  void add(const std::string& line) const;

 private:
  std::filesystem::path path_;
  Fd file_;
};

}  // namespace rlrun::rl

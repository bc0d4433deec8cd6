// Writes a run's metrics as a TensorBoard event file, with the same content as metrics.jsonl.
#pragma once

#include <filesystem>
#include <iosfwd>
#include <string>

#include "base/os/fd.hpp"

namespace rlrun::rl {

class EventFile {
 public:
  /// Replaces the run's TensorBoard event files with a single file, rebuilt from the `lines` of
  /// metrics.jsonl. After a rollback to a checkpoint, no step then appears twice, even in a tool
  /// that ignores TensorBoard's restart markers.
  EventFile(const std::filesystem::path& folder, std::istream& lines);

  void add(const std::string& line) const;

 private:
  std::filesystem::path path_;
  Fd file_;
};

}  // namespace rlrun::rl

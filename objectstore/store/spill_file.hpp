// Spilling objects to disk when memory is short.
#pragma once

#include <filesystem>
#include <map>
#include <span>

#include "base/os/fd.hpp"

namespace rlrun::objectstore {

/// The single file that holds all spilled objects. It is created on first use and unlinked at once,
/// so nothing is left however the process ends.
class SpillFile {
 public:
  explicit SpillFile(std::filesystem::path folder) : folder_(std::move(folder)) {}

  /// Writes `bytes` and returns their offset. On failure it throws, naming the folder, and the
  /// stored data is unchanged. It leaves a twentieth of the disk, up to 256 MiB, free for the logs
  /// and other programs.
  std::size_t write(std::span<const std::byte> bytes);
  void read(std::size_t offset, std::span<std::byte> into) const;
  /// Frees a range for reuse. Each 4 MiB block of the file that becomes wholly free is returned to
  /// the file system.
  void erase(std::size_t offset, std::size_t size);

 private:
  std::size_t reserve(std::size_t length);

  std::filesystem::path folder_;
  Fd file_;
  std::size_t end_ = 0;
  /// The free ranges, as offset and length. No two are adjacent.
  std::map<std::size_t, std::size_t> gaps_;
};

}  // namespace rlrun::objectstore

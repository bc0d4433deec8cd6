// Where objects go when memory is short.
#pragma once

#include <filesystem>
#include <map>
#include <span>

#include "base/os/fd.hpp"

namespace rlrun::objectstore {

/// One file without a name, so nothing is left however the process ends. It is made on first use.
class SpillFile {
 public:
  explicit SpillFile(std::filesystem::path folder) : folder_(std::move(folder)) {}

  /// Returns the offset. Throws, naming the folder, and then holds what it did before. It leaves
  /// a twentieth of the disk, up to 256 MiB, to the logs and to other programs.
  std::size_t write(std::span<const std::byte> bytes);
  void read(std::size_t offset, std::span<std::byte> into) const;
  /// Its room is used again. The disk gets back each 4 MiB that have become wholly free.
  void erase(std::size_t offset, std::size_t size);

 private:
  std::size_t reserve(std::size_t length);

  std::filesystem::path folder_;
  Fd file_;
  std::size_t end_ = 0;
  std::map<std::size_t, std::size_t> gaps_;  ///< Offset and length; no two touch.
};

}  // namespace rlrun::objectstore

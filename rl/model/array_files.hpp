// Arrays between the store and files, a bucket at a time.
#pragma once

#include <rlrun/rl/weights.hpp>

namespace rlrun::rl {

/// Of each bucket but the last, in an array that was read from a file.
inline constexpr std::size_t kBucketBytes = std::size_t{64} << 20U;

struct FileSum {
  std::size_t bytes = 0;
  std::string sha256{};

  bool operator==(const FileSum&) const = default;
};

/// Readers see the old file or all of the new.
FileSum write_array(const std::filesystem::path& path, std::string_view header,
                    const Buckets& array);
/// Of the file that `write_array` would write.
FileSum sum_of(std::string_view header, const Buckets& array);

struct ArrayFile {
  Buckets array{};  ///< Without the header, if the file's name ends in .safetensors.
  FileSum sum{};
};

ArrayFile read_array(const std::filesystem::path& path);

}  // namespace rlrun::rl

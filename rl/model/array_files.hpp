// Copies arrays between the object store and files. An array is split into several objects, called
// buckets, which are copied one at a time.
#pragma once

#include <rlrun/rl/trainer_state.hpp>

namespace rlrun::rl {

/// An array that is read from a file is split into objects of this size; the last may be smaller.
inline constexpr std::size_t kBucketBytes = std::size_t{64} << 20U;

/// Writes `header` and the array atomically, and returns the file's checksum.
FileSum write_array(const std::filesystem::path& path, std::string_view header,
                    const Buckets& array);
/// Returns the checksum of the file that `write_array` would write.
FileSum sum_of(std::string_view header, const Buckets& array);

/// An array that was read into the object store, with its file's checksum.
struct ArrayFile {
  Buckets array{};  ///< The file's bytes. For a .safetensors file, the header is left out.
  FileSum sum{};
};

ArrayFile read_array(const std::filesystem::path& path);

}  // namespace rlrun::rl

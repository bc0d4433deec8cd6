#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

namespace rlrun {

inline constexpr std::size_t kMaxTextFileBytes = std::size_t{16} << 20U;

/// Throws, naming the file, if it cannot be read or is longer than `limit`.
std::string read_file(const std::filesystem::path& path, std::size_t limit = kMaxTextFileBytes);

/// Readers see the old content or all of the new.
void replace_file(const std::filesystem::path& path, std::string_view content);

/// Puts a file that only its owner can read at `path`, unless one is there. Of several processes
/// that race, on any hosts, exactly one gets true.
bool create_private_file(const std::filesystem::path& path, std::string_view content);

void make_folders(const std::filesystem::path& path);

}  // namespace rlrun

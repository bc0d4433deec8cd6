#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "base/os/fd.hpp"

namespace rlrun {

/// A temporary file for an atomic write. It is written beside its target, and removed on
/// destruction unless it has become the target.
class Draft {
 public:
  explicit Draft(const std::filesystem::path& target, mode_t mode = 0666);
  Draft(const Draft&) = delete;
  ~Draft();

  void add(std::string_view content);
  /// Syncs the temporary file and renames it to the target path, replacing any file there.
  void replace_target();
  /// Syncs the temporary file and hard-links it to the target path. Returns false if that path
  /// already exists.
  bool create_target();

 private:
  std::filesystem::path target_;
  std::string path_;
  std::string what_;
  Fd file_;
};

inline constexpr std::size_t kMaxTextFileBytes = std::size_t{16} << 20U;

/// Returns the file's content. Throws, naming the file, if it cannot be read or exceeds `limit`.
std::string read_file(const std::filesystem::path& path, std::size_t limit = kMaxTextFileBytes);

/// Reads up to `most` bytes at `offset`. Throws, naming the file, if it cannot be read.
std::string read_part(const std::filesystem::path& path, std::size_t offset, std::size_t most);

/// Opens a file for appending, and creates it if needed. Throws, naming it, on failure.
Fd open_to_append(const std::filesystem::path& path, mode_t mode = 0666);

/// Replaces a file atomically: readers see the old content or all of the new.
void replace_file(const std::filesystem::path& path, std::string_view content);

/// Atomically creates a file that only its owner can read, unless `path` exists. Of several
/// processes that race, on any hosts, exactly one gets true.
bool create_private_file(const std::filesystem::path& path, std::string_view content);

/// Calls fsync on a folder, so that its entries survive a crash of the machine.
void sync_folder(const std::filesystem::path& path);

void make_folders(const std::filesystem::path& path);

/// Returns the entries of `folder` whose names match an extended glob, such as "step_+([0-9])",
/// sorted by name. Returns none if the folder cannot be read.
std::vector<std::filesystem::path> files_matching(const std::filesystem::path& folder,
                                                  const std::string& pattern);

/// Removes the named files in order, along with any temporary files left by unfinished atomic
/// writes to them. Then removes the folder if it is empty. Failures are ignored.
void remove_files(const std::filesystem::path& folder, const std::vector<std::string>& names);

}  // namespace rlrun

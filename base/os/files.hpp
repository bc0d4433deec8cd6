#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "base/os/fd.hpp"

namespace rlrun {

/// A file that is written beside its target, and removed on destruction unless it became that.
class Draft {
 public:
  explicit Draft(const std::filesystem::path& target, mode_t mode = 0666);
  Draft(const Draft&) = delete;
  ~Draft();

  void add(std::string_view content);
  void replace_target();
  /// False if the target exists.
  bool create_target();

 private:
  std::filesystem::path target_;
  std::string path_;
  std::string what_;
  Fd file_;
};

inline constexpr std::size_t kMaxTextFileBytes = std::size_t{16} << 20U;

/// Throws, naming the file, if it cannot be read or is longer than `limit`.
std::string read_file(const std::filesystem::path& path, std::size_t limit = kMaxTextFileBytes);

/// Up to `most` bytes from `offset`. Throws, naming the file, if it cannot be read.
std::string read_part(const std::filesystem::path& path, std::size_t offset, std::size_t most);

/// Makes the file if there is none. Throws, naming it, if it cannot be written.
Fd open_to_append(const std::filesystem::path& path, mode_t mode = 0666);

/// Readers see the old content or all of the new.
void replace_file(const std::filesystem::path& path, std::string_view content);

/// Puts a file that only its owner can read at `path`, unless one is there. Of several processes
/// that race, on any hosts, exactly one gets true.
bool create_private_file(const std::filesystem::path& path, std::string_view content);

/// The names in it then survive a crash of the machine.
void sync_folder(const std::filesystem::path& path);

void make_folders(const std::filesystem::path& path);

/// What `folder` has under names that match an extended glob, such as "step_+([0-9])", in the order
/// of the names. Empty if it cannot be read.
std::vector<std::filesystem::path> files_matching(const std::filesystem::path& folder,
                                                  const std::string& pattern);

/// Removes those files in their order, each with its drafts, and then the folder if it is empty.
/// What cannot be removed stays.
void remove_files(const std::filesystem::path& folder, const std::vector<std::string>& names);

}  // namespace rlrun

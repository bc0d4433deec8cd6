#pragma once

#include <filesystem>
#include <string_view>

namespace rlrun {

/// Returns TMPDIR, or else /tmp.
std::filesystem::path temporary_root();

/// A new folder in `temporary_root` that only its owner can enter. It is removed on destruction.
class TemporaryFolder {
 public:
  /// `purpose` becomes part of the folder's name.
  explicit TemporaryFolder(std::string_view purpose);
  TemporaryFolder(const TemporaryFolder&) = delete;
  ~TemporaryFolder() { remove(); }

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  /// Removes the folder now. This is for a forked process, which runs no destructors.
  void remove() const;

 private:
  std::filesystem::path path_;
};

}  // namespace rlrun

#pragma once

#include <filesystem>
#include <string_view>

namespace rlrun {

/// TMPDIR, or else /tmp.
std::filesystem::path temporary_root();

/// A new folder there, which only its user can enter. It goes with this object.
class TemporaryFolder {
 public:
  /// `purpose` is a part of its name.
  explicit TemporaryFolder(std::string_view purpose);
  TemporaryFolder(const TemporaryFolder&) = delete;
  ~TemporaryFolder() { remove(); }

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  /// For a forked process, which runs no destructors.
  void remove() const;

 private:
  std::filesystem::path path_;
};

}  // namespace rlrun

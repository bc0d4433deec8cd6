// The files that rlrun and a user's driver need in order to run where they are not installed: in a
// container, or on a remote head.
#pragma once

#include "base/os/libraries.hpp"

namespace rlrun::launchers {

struct ProgramFiles {
  /// rlrun's own executables, and the user's program if that is a driver.
  Paths executables;
  /// Whether the user's program is among `executables`.
  bool has_program = false;
  /// The distribution's libraries, which the other place may have too.
  Paths system_libraries{};
  Paths other_libraries{};
  std::filesystem::path library_folder{};  ///< The folder of librlrun.
};

ProgramFiles files_for(const std::vector<std::string>& program);

/// Returns whether `path` is under a folder such as /usr or /lib.
bool is_of_system(const std::filesystem::path& path);
/// Returns whether `path` is `folder`, or is under it. Both must be normal and absolute.
bool is_within(const std::filesystem::path& path, const std::filesystem::path& folder);

/// Defines the shell function `link_missing FOLDER LIBRARY...`, which links those libraries into
/// FOLDER that the system lacks. The others stay the system's, for the sake of its own programs.
inline constexpr const char* kLinkMissing = R"sh(
link_missing() {
  links=$1 known=$(/sbin/ldconfig -p 2>/dev/null)
  shift
  for library; do
    name=${library##*/}
    case $known in *"	$name "*) continue ;; esac
    [ -h "$links/$name" ] || ln -s "$library" "$links/$name" 2>/dev/null || [ -h "$links/$name" ] ||
      { echo "rlrun: cannot write in $links" >&2; exit 1; }
  done
}
)sh";

}  // namespace rlrun::launchers

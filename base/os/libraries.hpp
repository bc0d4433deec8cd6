// Finds the shared libraries that a program needs in order to run on another host.
//
// The C library and device drivers are left out: that host must use its own.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace rlrun {

using Paths = std::vector<std::filesystem::path>;

/// Returns the libraries loaded in this process, each under the path by which the loader found it.
Paths loaded_libraries();

/// Returns `library` and its dependencies, as `ldd` lists them, without loading any.
Paths library_with_its_needs(const std::filesystem::path& library);

/// Returns the folders of `libraries`, as a value for LD_LIBRARY_PATH.
std::string library_path(const Paths& libraries);

}  // namespace rlrun

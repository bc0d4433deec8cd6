// The shared libraries that a program needs on another host.
//
// The C library and devices' drivers are left out: they must be that host's own.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace rlrun {

using Paths = std::vector<std::filesystem::path>;

/// Those of this process, each under the name by which it was found.
Paths loaded_libraries();

/// That library and those that it needs, without loading any.
Paths library_with_its_needs(const std::filesystem::path& library);

/// Their folders, as a value for LD_LIBRARY_PATH.
std::string library_path(const Paths& libraries);

}  // namespace rlrun

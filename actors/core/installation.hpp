#pragma once

#include <filesystem>

namespace rlrun::detail {

/// Returns the folder of librlrun, relative to which the rest of an installation is found.
std::filesystem::path library_folder();

}  // namespace rlrun::detail

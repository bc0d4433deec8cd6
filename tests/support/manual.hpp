// The README and the pages of docs/.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace rlrun::test {

std::vector<std::filesystem::path> manual_pages();

/// The text of each fenced block in that language.
std::vector<std::string> blocks_of(const std::filesystem::path& page, const std::string& language);

}  // namespace rlrun::test

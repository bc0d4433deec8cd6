#include "support/manual.hpp"

#include "base/os/files.hpp"
#include "base/text.hpp"

namespace rlrun::test {

std::vector<std::filesystem::path> manual_pages() {
  std::vector<std::filesystem::path> pages{SOURCE_DIR "/README.md", SOURCE_DIR "/CONTRIBUTING.md",
                                           SOURCE_DIR "/CHANGELOG.md"};
  for (const char* folder : {SOURCE_DIR "/docs", SOURCE_DIR "/examples"}) {
    for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
      if (entry.path().extension() == ".md") pages.push_back(entry.path());
    }
  }
  return pages;
}

std::vector<std::string> blocks_of(const std::filesystem::path& page, const std::string& language) {
  std::vector<std::string> blocks;
  bool is_inside = false;
  for (const std::string& line : split(read_file(page), '\n')) {
    if (line.starts_with("```")) {
      is_inside = line.substr(3) == language;
      if (is_inside) blocks.emplace_back();
    } else if (is_inside) {
      blocks.back() += line + "\n";
    }
  }
  return blocks;
}

}  // namespace rlrun::test

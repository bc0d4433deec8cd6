// A file with a JSON object on each line, such as a run's metrics.jsonl.
#pragma once

#include <filesystem>
#include <functional>

#include "cli/inspect/json.hpp"

namespace rlrun::cli {

/// The parsed contents of a JSON Lines file.
struct JsonLines {
  json::array objects{};
  std::size_t unread = 0;  ///< The number of lines that are not JSON objects.
  std::string problem{};  ///< The error message if the file could not be read, and otherwise empty.
};

/// A function that reads at most a few MiB of a file, from an offset.
using ReadPart = std::function<std::string(const std::filesystem::path&, std::size_t offset)>;

std::string read_on_this_host(const std::filesystem::path& path, std::size_t offset);

JsonLines read_json_lines(const std::filesystem::path& path,
                          const ReadPart& read = read_on_this_host);

}  // namespace rlrun::cli

// A line of `rlrun shell`, as words.
#pragma once

#include <string>
#include <vector>

namespace rlrun::cli {

struct SplitLine {
  std::vector<std::string> all;
  bool ends_in_word = false;
  char unclosed = 0;  ///< The quote or bracket that the line lacks.
};

/// Spaces separate words, and `#` before one begins a comment. Single quotes and backslashes are as
/// in a POSIX shell. A word that begins with `[` or `{` is JSON, and is kept as it is up to its
/// closing bracket. One in double quotes is a JSON string, and stands for its text. Nothing is
/// expanded.
SplitLine split_words(std::string_view line);

}  // namespace rlrun::cli

// The tokenizer of `rlrun shell`.
#pragma once

#include <string>
#include <vector>

namespace rlrun::cli {

/// A line that has been split into words.
struct SplitLine {
  std::vector<std::string> all;
  bool ends_in_word = false;
  /// The closing quote or bracket that is missing from the line, or 0 if none is.
  char unclosed = 0;
};

/// Splits `line` into words. Spaces separate words, and `#` at the start of a word begins a
/// comment. Single quotes and backslashes work as in a POSIX shell. A word that begins with `[` or
/// `{` is JSON, and is kept as it is up to its closing bracket. A word in double quotes is a JSON
/// string, and stands for its text. Nothing is expanded.
SplitLine split_words(std::string_view line);

}  // namespace rlrun::cli

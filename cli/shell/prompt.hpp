// A terminal's line editor, with history and completion.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

struct editline;
struct history;

namespace rlrun::cli {

/// A tab-completion callback. Given the words typed so far, it returns the possible completions of
/// the last word.
using Completer = std::function<std::vector<std::string>(const std::vector<std::string>&)>;

class Prompt {
 public:
  Prompt(std::string text, std::filesystem::path history_file, Completer completer);

  /// Reads one line. Returns an empty string after Ctrl-C, and nullopt after Ctrl-D.
  std::optional<std::string> read_line();

 private:
  static Prompt& behind(editline* editor);
  unsigned char complete();

  std::string text_;
  std::filesystem::path history_file_;
  Completer completer_;
  bool is_abandoned_ = false;
  std::unique_ptr<struct history, void (*)(struct history*)> history_;
  std::unique_ptr<editline, void (*)(editline*)> editor_;
};

}  // namespace rlrun::cli

#include "cli/shell/prompt.hpp"

#include <fmt/format.h>
#include <histedit.h>

#include <algorithm>
#include <clocale>
#include <utility>

#include "base/text.hpp"
#include "cli/output/print.hpp"
#include "cli/shell/words.hpp"

namespace rlrun::cli {
namespace {

constexpr int kHistoryLines = 1000;

EditLine* open_editor() {
  // Without a UTF-8 locale, libedit accepts only ASCII.
  std::setlocale(LC_CTYPE, "C.UTF-8");  // NOLINT(concurrency-mt-unsafe): there is one thread
  return el_init("rlrun", stdin, stdout, stderr);
}

/// Returns `text` escaped so that `split_words` reads it back unchanged.
std::string escaped(std::string_view text) {
  std::string spelled;
  for (const char c : text) {
    if (std::string_view(R"( '"\[{)").find(c) != std::string_view::npos) spelled += '\\';
    spelled += c;
  }
  return spelled;
}

}  // namespace

Prompt::Prompt(std::string text, std::filesystem::path history_file, Completer completer)
    : text_(std::move(text)),
      history_file_(std::move(history_file)),
      completer_(std::move(completer)),
      history_(history_init(), history_end),
      editor_(open_editor(), el_end) {
  HistEvent event;
  history(history_.get(), &event, H_SETSIZE, kHistoryLines);
  history(history_.get(), &event, H_SETUNIQUE, 1);
  history(history_.get(), &event, H_LOAD, history_file_.c_str());
  EditLine* editor = editor_.get();
  el_set(editor, EL_CLIENTDATA, this);
  el_set(editor, EL_EDITOR, "emacs");
  el_set(editor, EL_HIST, history, history_.get());
  el_set(editor, EL_PROMPT, +[](EditLine* own) { return behind(own).text_.c_str(); });
  el_set(
      editor, EL_ADDFN, "complete", "Complete a word",
      +[](EditLine* own, int /*key*/) { return behind(own).complete(); });
  el_set(editor, EL_BIND, "^I", "complete", nullptr);
  // Handle Ctrl-C as a key and not as SIGINT, since a signal that came between two reads would
  // interrupt nothing.
  el_set(editor, EL_SETTY, "-d", "-intr", nullptr);
  el_set(
      editor, EL_ADDFN, "abandon", "Abandon the line",
      +[](EditLine* own, int /*key*/) -> unsigned char {
        behind(own).is_abandoned_ = true;
        return CC_NEWLINE;
      });
  el_set(editor, EL_BIND, "^C", "abandon", nullptr);
  el_set(editor, EL_BIND, "^R", "em-inc-search-prev", nullptr);
  el_source(editor, nullptr);
}

Prompt& Prompt::behind(EditLine* editor) {
  void* prompt = nullptr;
  el_get(editor, EL_CLIENTDATA, &prompt);
  return *static_cast<Prompt*>(prompt);
}

std::optional<std::string> Prompt::read_line() {
  el_resize(editor_.get());
  // Enter raw mode now. libedit would show the prompt first, and a Ctrl-C or Ctrl-D typed in
  // between would be lost.
  el_set(editor_.get(), EL_PREP_TERM, 1);
  int count = 0;
  const char* line = el_gets(editor_.get(), &count);
  const bool was_interrupted = std::exchange(is_abandoned_, false) || (count < 0 && errno == EINTR);
  if (line == nullptr || was_interrupted) {
    print("\n");
    return was_interrupted ? std::optional<std::string>("") : std::nullopt;
  }
  if (!split_words(line).all.empty()) {
    HistEvent event;
    history(history_.get(), &event, H_ENTER, line);
    history(history_.get(), &event, H_SAVE, history_file_.c_str());
  }
  return line;
}

unsigned char Prompt::complete() {
  const LineInfo* line = el_line(editor_.get());
  SplitLine words = split_words({line->buffer, line->cursor});
  if (words.unclosed != 0) return CC_ERROR;
  if (!words.ends_in_word) words.all.emplace_back();
  const std::vector<std::string> choices = completer_(words.all);
  if (choices.empty()) return CC_ERROR;

  std::string common = choices.front();
  for (const std::string& choice : choices) {
    common.erase(std::ranges::mismatch(common, choice).in1, common.end());
  }
  const std::string added =
      escaped(common.substr(words.all.back().size())) + (choices.size() == 1 ? " " : "");
  if (el_insertstr(editor_.get(), added.c_str()) == 0) return CC_REFRESH;
  print(fmt::format("\n{}\n", fmt::join(choices, "  ")));
  return CC_REDISPLAY;
}

}  // namespace rlrun::cli

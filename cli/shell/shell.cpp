#include "cli/shell/shell.hpp"

#include <rlrun/errors.hpp>

#include <CLI/App.hpp>

#include <csignal>

#include "base/log.hpp"
#include "base/os/environment.hpp"
#include "base/os/files.hpp"
#include "base/process/child.hpp"
#include "base/text.hpp"
#include "cli/output/print.hpp"
#include "cli/output/table.hpp"
#include "cli/shell/completion.hpp"
#include "cli/shell/prompt.hpp"
#include "cli/shell/words.hpp"

namespace rlrun::cli {
namespace {

constexpr int kBadLine = 2;

/// The interpreter of `rlrun shell`. Each line runs as a separate `rlrun` process, so that Ctrl-C
/// ends only that command.
class Shell {
 public:
  Shell(const CLI::App& app, const Cluster& cluster) : app_(app), cluster_(cluster.spelling()) {}

  void converse(const std::string& prompt_text) {
    // Use an empty handler and not SIG_IGN, which the commands would inherit.
    struct sigaction action{};
    action.sa_handler = [](int) {};
    sigaction(SIGINT, &action, nullptr);
    make_folders(home_folder());
    Prompt prompt(prompt_text, home_folder() / "history",
                  std::bind_front(&Shell::choices_after, this));
    while (!is_over_) {
      const auto line = prompt.read_line();
      if (!line) return;
      if (run(*line, STDIN_FILENO) == ExitStatus{.signal = SIGINT}.as_code()) print("\n");
    }
  }

  int run_script() {
    const Fd nothing = open_nothing();
    std::string input;
    for (std::size_t number = 1; !is_over_; ++number) {
      const std::optional<std::string> line = next_line(input);
      if (!line) break;
      if (const int status = run(without_mark(*line), nothing.get()); status != 0) {
        report(fmt::format("the script ends at line {}, which failed", number));
        return status;
      }
    }
    return 0;
  }

 private:
  static constexpr std::array kCommands{"attach", "call",   "dashboard", "doctor",  "down",
                                        "list",   "logs",   "resolve",   "restart", "scale",
                                        "stack",  "status", "stop",      "timeline"};

  static std::optional<std::string> next_line(std::string& input) {
    for (;;) {
      if (auto line = take_line(input)) return line;
      if (input.size() > kMaxTextFileBytes) {
        throw Error("a line of the script is longer than " + format_bytes(kMaxTextFileBytes));
      }
      if (read_more(STDIN_FILENO, input)) continue;
      return input.empty() ? std::nullopt : std::optional(std::exchange(input, ""));
    }
  }

  static bool is_exit(const std::string& word) { return word == "exit" || word == "quit"; }

  static std::vector<std::string> all_commands() {
    std::vector<std::string> all(kCommands.begin(), kCommands.end());
    all.insert(all.end(), {"help", "exit"});
    return all;
  }

  [[nodiscard]] std::vector<std::string> choices_after(
      const std::vector<std::string>& words) const {
    if (words.size() > 1) return complete(app_, cluster_, words);
    std::vector<std::string> choices = all_commands();
    std::erase_if(choices, [&](const std::string& name) { return !name.starts_with(words[0]); });
    return choices;
  }

  void print_help() const {
    std::vector<Row> rows;
    rows.reserve(kCommands.size());
    for (const char* name : kCommands)
      rows.push_back({name, app_.get_subcommand(name)->get_description()});
    print(as_table(rows) +
          "\n`help COMMAND` says more, Tab completes, and `exit` or Ctrl-D leaves.\n");
  }

  int run(const std::string& line, int input) {
    try {
      return run_words(words_of(line), input);
    } catch (const Error& error) {
      report(error.what());
      return kBadLine;
    }
  }

  static std::vector<std::string> words_of(const std::string& line) {
    if (line.find('\0') != std::string::npos) {
      throw Error("the line has a zero byte; if the script is UTF-16, save it as UTF-8");
    }
    SplitLine words = split_words(line);
    if (words.unclosed != 0)
      throw Error(fmt::format("the line lacks a closing {}", words.unclosed));
    if (!words.all.empty() && words.all[0] == "rlrun") words.all.erase(words.all.begin());
    return words.all;
  }

  int run_words(std::vector<std::string> words, int input) {
    if (words.empty()) return 0;
    is_over_ = is_exit(words[0]);
    if (is_over_) return 0;
    if (words[0] == "help") {
      if (words.size() == 1 || words[1] == "help" || is_exit(words[1])) {
        print_help();
        return 0;
      }
      words = {words[1], "--help"};
    }
    if (std::ranges::count(kCommands, words[0]) == 0) {
      throw Error(fmt::format("unknown command '{}'; did you mean '{}'?", words[0].substr(0, 100),
                              nearest(words[0].substr(0, 100), all_commands())));
    }
    words.insert(words.begin(), "rlrun");
    Command command{
        .arguments = words, .executable = "/proc/self/exe", .descriptors = {{STDIN_FILENO, input}}};
    command.environment["RLRUN_CLUSTER"] = cluster_;
    return Child::spawn(command).wait().as_code();
  }

  const CLI::App& app_;
  std::string cluster_;
  bool is_over_ = false;
};

}  // namespace

int run_shell(const CLI::App& app, const Wanted& wanted) {
  const Cluster cluster(wanted);
  Shell shell(app, cluster);
  if (isatty(STDIN_FILENO) == 0) return shell.run_script();
  shell.converse(printable(cluster.name()) + "> ");
  return 0;
}

}  // namespace rlrun::cli

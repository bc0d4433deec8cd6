#include <fcntl.h>

#include <array>

#include "cli/office.hpp"

namespace rlrun::test {
namespace {

/// A program with a terminal of its own.
class Terminal {
 public:
  Terminal(const User& user, const Words& command) {
    std::array<char, 64> name{};
    check(unlockpt(master_.get()), "unlockpt");
    ptsname_r(master_.get(), name.data(), name.size());
    // The leader of a session gets the first terminal that it opens.
    const char* script = R"(exec <>"$0" >&0 2>&0; stty cols 200; TERM=xterm exec "$@")";
    held_ = Fd(open(name.data(), O_RDWR | O_NOCTTY | O_CLOEXEC));
    program_.emplace(user.start(Words{"sh", "-c", script, name.data()} + command));
  }

  /// Types `keys`, and waits until each of `texts` has come, in order.
  void expect(const std::string& keys, const Words& texts) {
    write_all(master_.get(), keys, "cannot type");
    for (const std::string& text : texts) {
      while (unread_.find(text) == std::string::npos) {
        ASSERT_TRUE(wait_readable(master_.get(), kPatience / 2))
            << text << " is not in " << unread_;
        read_more(master_.get(), unread_);
      }
      unread_.erase(0, unread_.find(text) + text.size());
    }
  }
  Outcome finish() { return program_.value().finish(); }

 private:
  Fd master_{posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC)};
  Fd held_;
  std::optional<Running> program_;
  std::string unread_;
};

class ShellCommand : public Office {
 protected:
  [[nodiscard]] Outcome run_script(const std::string& text) const {
    return user_.run(
        {"sh", "-c", R"("$0" shell <"$1")", kRlrun, user_.folder.write("script", text)});
  }
};

TEST_F(ShellCommand, InATerminalItCompletesRemembersAndOutlivesCtrlC) {
  const std::string prompt = "office> ";
  Terminal first(user_, {kRlrun, "shell"});
  first.expect("", {prompt});
  first.expect("st\t", {"stack  status  stop", prompt});
  first.expect("at\t\r", {"cluster office", prompt});
  first.expect("ca\tc\t\t", {"clerk/0  clerk/1", prompt});
  first.expect("1 ad\t21\r", {"\n21\r\n", prompt});
  first.expect("\x1b[A\r", {"\n42\r\n", prompt});
  first.expect("call desk hang\r", {});
  ASSERT_TRUE(launcher_.says("waiting for the post"));
  first.expect("\x03", {prompt});
  first.expect("half a line", {"half a line"});
  first.expect("\x03", {prompt});
  first.expect("sttus\r", {"did you mean 'status'?", prompt});
  first.expect("call clerk/1 add 1\r", {"\n43\r\n", prompt});
  first.expect("\x04", {});
  EXPECT_THAT(first.finish(), ExitsWith(0));

  Terminal second(user_, {kRlrun, "shell"});
  second.expect("", {prompt});
  second.expect("\x1b[A\r", {"\n44\r\n", prompt});
  second.expect("exit\r", {});
  EXPECT_THAT(second.finish(), ExitsWith(0));
}

TEST_F(ShellCommand, AScriptMayComeFromWindowsAndHoldJsonWithoutQuotes) {
  const Outcome outcome = run_script(
      "\xef\xbb\xbf# a comment\r\n\r\n  rlrun call desk add 2  # two\r\n"
      "call desk say '$(touch run) é'\r\ncall desk echo {\"note\": \"a } # b\"}");
  EXPECT_THAT(outcome, AllOf(ExitsWith(0, "2\nnull\n"), ExitsWith(0, R"("note":"a } # b")")));
  EXPECT_TRUE(launcher_.says("$(touch run) é"));
}

TEST_F(ShellCommand, AScriptEndsAtItsFirstFailure) {
  EXPECT_THAT(run_script("call desk add 1\ncall desk fail\ncall desk add 1\n"),
              ExitsWith(1, "ends at line 2"));
  EXPECT_THAT(run_script("call desk say 'open\n"), ExitsWith(2, "lacks a closing '"));
  EXPECT_THAT(run_script("call desk add 0\nexit\ncall desk fail\n"), ExitsWith(0, "1\n"));
}

TEST_F(ShellCommand, ItHasHelpForItsOwnWordsToo) {
  EXPECT_THAT(run_script("help status\n"), ExitsWith(0, "--json"));
  EXPECT_THAT(run_script("help help\nhelp exit\n"), ExitsWith(0, "`exit` or Ctrl-D leaves"));
}

TEST_F(ShellCommand, BashCompletesCommandsFlagsActorsAndMethods) {
  const Running odd = start({"attach", "--", desk_, "hold", "k$(touch run)"});
  ASSERT_TRUE(odd.says("ready")) << odd.output();
  const std::string path = "PATH=" BUILD_DIR "/bin:/usr/bin";
  Terminal bash(user_, {"env", "PS1=bash> ", "HISTFILE=", path, "bash", "--norc"});
  bash.expect("", {"bash> "});
  bash.expect("source <(rlrun completion); echo $((6 * 7))\r", {"42", "bash> "});
  bash.expect("rlrun cal\t--cl\to\tk\tad\t7\r", {"--cluster office", "add 7", "7\r\n", "bash> "});
  EXPECT_FALSE(std::filesystem::exists(user_.folder / "run"));
}

}  // namespace
}  // namespace rlrun::test

#include "base/text.hpp"

#include "base/log.hpp"
#include "support/basics.hpp"

namespace rlrun::test {
namespace {

TEST(Text, ControlCharactersAndBrokenUtf8NeverReachATerminal) {
  EXPECT_EQ(printable("a\x1b[2J\tb\r\n"), "a\\x1b[2J\tb\\x0d\n");
  EXPECT_EQ(printable("\xc2\x9b größe 日本"), "\\u009b größe 日本");
  EXPECT_EQ(printable("\x97\xa5 cut"), "\uFFFD\uFFFD cut");
}

TEST(Text, ASecretThatContainsAnotherIsRedactedWholeWhicheverCameFirst) {
  for (const char* secret : {"zq-one", "left-zq-one-right", "up-zq-two-down", "zq-two"}) {
    add_secret(secret);
  }
  EXPECT_EQ(without_secrets("a left-zq-one-right b up-zq-two-down c zq-one"),
            "a [redacted] b [redacted] c [redacted]");
  EXPECT_EQ(without_secrets("nothing to hide"), "nothing to hide");
}

TEST(Text, OfTwoEquallyNearWordsTheSuggestionBeginsAlike) {
  EXPECT_EQ(nearest("max_seqs", {"labels", "max_sequences"}), "max_sequences");
}

TEST(Text, ANumberMustBeTheWholeText) {
  EXPECT_EQ(parse_number<int>("-12"), -12);
  for (const char* text : {"", "12 ", "1.5", "99999999999"}) {
    EXPECT_EQ(parse_number<int>(text), std::nullopt) << text;
  }
}

}  // namespace
}  // namespace rlrun::test

#include <algorithm>
#include <random>

#include "base/process/captured.hpp"
#include "base/text.hpp"
#include "support/basics.hpp"

namespace rlrun::test {
namespace {

TEST(Shell, AnyWordArrivesAsItIs) {
  std::mt19937 random(1);
  const std::string letters = "a=~'\"\\$`*?[]{}();&|<>#! \t\n\xff";
  std::vector<std::string> words{"printf", "%s\\0"};
  std::string expected;
  while (words.size() < 500) {
    std::string& word = words.emplace_back(random() % 6, ' ');
    std::ranges::generate(word, [&] { return letters[random() % letters.size()]; });
    expected += word + '\0';
  }
  EXPECT_EQ(output_of({"sh", "-c", shell_line(words)}), expected);
}

TEST(Shell, ACommandThatFailsOrLingersIsNamedWithItsLastLines) {
  EXPECT_EQ(error_of<std::exception>([] { output_of({"sh", "-c", "printf denied >&2; exit 3"}); }),
            "sh exited with status 3; its last lines:\n    denied");
  EXPECT_EQ(error_of<std::exception>([] { Captured("it", {{"sleep", "600"}}).finish(10ms); }),
            "it did not end within 0.01 s");
}

}  // namespace
}  // namespace rlrun::test

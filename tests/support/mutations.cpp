#include "support/mutations.hpp"

#include <gtest/gtest.h>

#include <random>
#include <vector>

#include "base/os/environment.hpp"

namespace rlrun::test {

void for_mutations(const std::string& sample, int count,
                   const std::function<void(const std::string&)>& check) {
  constexpr std::string_view kMarks = "{}[]:,=\"'\\\n -.#&*|>+\xff";
  const std::vector<std::string> values{"null",
                                        "true",
                                        "-1",
                                        "0",
                                        "1e999",
                                        "nan",
                                        "0.5",
                                        "99999999999999999999",
                                        "2147483648",
                                        "[]",
                                        "[[]]",
                                        "{}",
                                        "\"\"",
                                        "\"x\"",
                                        std::string(1, '\0'),
                                        std::string(5000, '[')};
  std::mt19937 random(1);  // NOLINT(*-msc*, *-random-generator-seed): every run is the same.
  const auto below = [&](std::size_t end) { return random() % end; };
  count *= std::stoi(variable("FUZZ_ROUNDS").value_or("1"));
  for (int round = 0; round < count && !testing::Test::HasFailure(); ++round) {
    std::string text = sample;
    for (std::size_t edits = 1 + below(2); edits > 0; --edits) {
      const std::size_t at = below(text.size());
      const std::size_t sign = text.find_first_of(":=", at);
      // Most edits replace a value, since broken syntax gets no further than the first check.
      if (const std::size_t kind = below(6); kind > 2 && sign != std::string::npos) {
        const std::size_t end = text.find_first_of(",}\n", sign);
        text.replace(sign + 1, end - sign - 1, " " + values[below(values.size())]);
      } else if (kind == 0) {
        text.insert(at, sample.substr(below(sample.size()), below(40)));
      } else {
        text.replace(at, below(8), 1, kMarks[below(kMarks.size())]);
      }
    }
    SCOPED_TRACE(text);
    check(text);
  }
}

}  // namespace rlrun::test

// Seeded damage to valid input, for the parsers of text.
#pragma once

#include <functional>
#include <string>

namespace rlrun::test {

/// Calls `check` with `count` damaged copies of `sample`, which are the same in every run, or
/// until the test has failed. FUZZ_ROUNDS multiplies the count.
void for_mutations(const std::string& sample, int count,
                   const std::function<void(const std::string&)>& check);

}  // namespace rlrun::test

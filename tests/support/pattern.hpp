// Each eight bytes differ with their place and with `key`, so a misplaced chunk shows.
#pragma once

#include <span>

namespace rlrun::test {

void write_pattern(int key, std::span<std::byte> bytes);
bool has_pattern(int key, std::span<const std::byte> bytes);

}  // namespace rlrun::test

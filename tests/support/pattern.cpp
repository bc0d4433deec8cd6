#include "support/pattern.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>

namespace rlrun::test {
namespace {

std::uint64_t pattern_at(int key, std::size_t offset) { return offset * 0x9e3779b97f4a7c15 + key; }

}  // namespace

void write_pattern(int key, std::span<std::byte> bytes) {
  for (std::size_t offset = 0; offset < bytes.size(); offset += 8) {
    const std::uint64_t word = pattern_at(key, offset);
    std::memcpy(&bytes[offset], &word, std::min<std::size_t>(8, bytes.size() - offset));
  }
}

bool has_pattern(int key, std::span<const std::byte> bytes) {
  for (std::size_t offset = 0; offset < bytes.size(); offset += 8) {
    const std::uint64_t word = pattern_at(key, offset);
    if (std::memcmp(&bytes[offset], &word, std::min<std::size_t>(8, bytes.size() - offset)) != 0) {
      return false;
    }
  }
  return !bytes.empty();
}

}  // namespace rlrun::test

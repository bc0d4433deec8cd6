#include "runtime/node/lines.hpp"

#include <algorithm>

namespace rlrun::node {
namespace {

constexpr std::size_t kMaxLineBytes = std::size_t{64} << 10U;
constexpr std::size_t kLastBytes = 2048;
constexpr std::ptrdiff_t kLastLines = 5;

}  // namespace

std::string Lines::add(std::string_view bytes) {
  unfinished_ += bytes;
  std::string lines = take(unfinished_.rfind('\n') + 1);
  if (unfinished_.size() >= kMaxLineBytes) lines += finish();
  return lines;
}

std::string Lines::finish() {
  if (!unfinished_.empty()) unfinished_ += '\n';
  return take(unfinished_.size());
}

std::string Lines::take(std::size_t length) {
  std::string lines = unfinished_.substr(0, length);
  unfinished_.erase(0, length);
  last_ += lines;
  last_.erase(0, last_.size() - std::min(last_.size(), kLastBytes));
  for (auto count = std::ranges::count(last_, '\n'); count > kLastLines; --count) {
    last_.erase(0, last_.find('\n') + 1);
  }
  return lines;
}

}  // namespace rlrun::node

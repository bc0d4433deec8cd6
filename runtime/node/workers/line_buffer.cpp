#include "runtime/node/workers/line_buffer.hpp"

#include "base/text.hpp"

namespace rlrun::node {
namespace {

constexpr std::size_t kMaxLineBytes = std::size_t{64} << 10U;

}  // namespace

std::string LineBuffer::add(std::string_view bytes) {
  unfinished_ += bytes;
  std::string lines = take(unfinished_.rfind('\n') + 1);
  if (unfinished_.size() >= kMaxLineBytes) lines += finish();
  return lines;
}

std::string LineBuffer::finish() {
  if (!unfinished_.empty()) unfinished_ += '\n';
  return take(unfinished_.size());
}

std::string LineBuffer::take(std::size_t length) {
  std::string lines = unfinished_.substr(0, length);
  unfinished_.erase(0, length);
  add_to_last_lines(last_, lines);
  return lines;
}

}  // namespace rlrun::node

#include "runtime/wire/unsent_answers.hpp"

#include <algorithm>
#include <cstring>

namespace rlrun::wire {
namespace {

struct EntryHeader {
  rlrun::CallId call;
  std::uint64_t size = 0;
};

}  // namespace

bool UnsentAnswers::add(rlrun::CallId call, std::string_view bytes) {
  const std::size_t start = size_.load(std::memory_order_relaxed);
  const EntryHeader header{call, bytes.size()};
  if (sizeof header + bytes.size() > entries_.size() - start) return false;
  std::memcpy(entries_.data() + start, &header, sizeof header);
  std::ranges::copy(bytes, entries_.data() + start + sizeof header);
  size_.store(start + sizeof header + bytes.size(), std::memory_order_release);
  return true;
}

std::string UnsentAnswers::contents() const {
  return {entries_.data(), std::min<std::size_t>(size_, entries_.size())};
}

std::vector<UnsentAnswers::Answer> UnsentAnswers::parse(std::string_view contents) {
  std::vector<Answer> answers;
  for (EntryHeader header; contents.size() >= sizeof header; contents.remove_prefix(header.size)) {
    std::memcpy(static_cast<void*>(&header), contents.data(), sizeof header);
    contents.remove_prefix(sizeof header);
    if (header.size > contents.size()) break;
    answers.push_back({header.call, contents.substr(0, header.size)});
  }
  return answers;
}

}  // namespace rlrun::wire

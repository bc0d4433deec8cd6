#include "objectstore/store/spill_file.hpp"

#include <rlrun/errors.hpp>

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "base/text.hpp"

namespace rlrun::objectstore {
namespace {

/// Only whole blocks can be given back.
std::size_t in_blocks(std::size_t size) {
  constexpr std::size_t kBlock = 4096;
  return (size + kBlock - 1) / kBlock * kBlock;
}

}  // namespace

std::size_t SpillFile::write(std::span<const std::byte> bytes) {
  const std::string what = "cannot spill to " + folder_.string();
  if (!file_) {
    std::string name = folder_ / "rlrun-spill-XXXXXX";
    file_ = Fd(check(mkostemp(name.data(), O_CLOEXEC), what));
    unlink(name.c_str());
  }
  const std::size_t offset = reserve(in_blocks(bytes.size()));
  try {
    check(lseek(file_.get(), static_cast<off_t>(offset), SEEK_SET), what);
    write_all(file_.get(), text_of(bytes), what);
  } catch (const Error&) {
    erase(offset, bytes.size());
    throw;
  }
  return offset;
}

std::size_t SpillFile::reserve(std::size_t length) {
  const auto gap =
      std::ranges::find_if(gaps_, [&](const auto& entry) { return entry.second >= length; });
  if (gap == gaps_.end()) return std::exchange(end_, end_ + length);
  const auto [offset, room] = *gap;
  gaps_.erase(gap);
  if (room > length) gaps_.emplace(offset + length, room - length);
  return offset;
}

void SpillFile::read(std::size_t offset, std::span<std::byte> into) const {
  while (!into.empty()) {
    const ssize_t count = check(TEMP_FAILURE_RETRY(pread(file_.get(), into.data(), into.size(),
                                                         static_cast<off_t>(offset))),
                                "cannot read a spilled object from " + folder_.string());
    if (count == 0) throw Error("a spilled object in " + folder_.string() + " is cut short");
    offset += count;
    into = into.subspan(count);
  }
}

void SpillFile::erase(std::size_t offset, std::size_t size) {
  std::size_t length = in_blocks(size);
  // Where the file system cannot punch holes, the gap is still used again.
  fallocate(file_.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, static_cast<off_t>(offset),
            static_cast<off_t>(length));
  if (const auto next = gaps_.extract(offset + length)) length += next.mapped();
  if (auto before = gaps_.lower_bound(offset); before != gaps_.begin()) {
    --before;
    if (before->first + before->second == offset) {
      offset = before->first;
      length += before->second;
      gaps_.erase(before);
    }
  }
  if (offset + length == end_ && ftruncate(file_.get(), static_cast<off_t>(offset)) == 0) {
    end_ = offset;
  } else {
    gaps_.emplace(offset, length);
  }
}

}  // namespace rlrun::objectstore

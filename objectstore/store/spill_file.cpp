#include "objectstore/store/spill_file.hpp"

#include <rlrun/errors.hpp>

#include <fcntl.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <tuple>

#include "base/text.hpp"

namespace rlrun::objectstore {
namespace {

constexpr std::size_t kBlock = 4096;
constexpr std::size_t kMostSpared = std::size_t{256} << 20U;
/// The unit in which space is returned to the file system. Each truncation or hole punch can take
/// milliseconds, whatever its size, and delays spills and restores meanwhile.
constexpr std::size_t kPiece = std::size_t{4} << 20U;

std::size_t round_down(std::size_t size, std::size_t unit) { return size / unit * unit; }
std::size_t round_up(std::size_t size, std::size_t unit) {
  return round_down(size + unit - 1, unit);
}

}  // namespace

std::size_t SpillFile::write(std::span<const std::byte> bytes) {
  const std::string what = "cannot spill to " + folder_.string();
  if (!file_) {
    std::string name = folder_ / "rlrun-spill-XXXXXX";
    file_ = Fd(check(mkostemp(name.data(), O_CLOEXEC), what));
    unlink(name.c_str());
  }
  struct statvfs disk{};
  if (fstatvfs(file_.get(), &disk) == 0 && disk.f_blocks > 0) {
    const std::size_t spared = std::min(disk.f_blocks * disk.f_frsize / 20, kMostSpared);
    if (disk.f_bavail * disk.f_frsize < bytes.size() + spared) {
      errno = ENOSPC;
      throw_errno(what);
    }
  }
  const std::size_t offset = reserve(round_up(bytes.size(), kBlock));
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
  std::size_t first = offset;
  std::size_t end = offset + round_up(size, kBlock);
  if (const auto next = gaps_.extract(end)) end += next.mapped();
  if (auto before = gaps_.lower_bound(first); before != gaps_.begin()) {
    --before;
    if (before->first + before->second == first) {
      first = before->first;
      gaps_.erase(before);
    }
  }
  // Errors are ignored: if the file system can neither truncate nor punch holes, the range is still
  // reused.
  if (end == end_) {
    end_ = first;
    const std::size_t kept = round_up(first, kPiece);
    if (kept < end) std::ignore = ftruncate(file_.get(), static_cast<off_t>(kept));
    return;
  }
  gaps_.emplace(first, end - first);
  const std::size_t from = std::max(round_up(first, kPiece), round_down(offset, kPiece));
  const std::size_t to = std::min(round_down(end, kPiece), round_up(offset + size, kPiece));
  if (from >= to) return;
  fallocate(file_.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, static_cast<off_t>(from),
            static_cast<off_t>(to - from));
}

}  // namespace rlrun::objectstore

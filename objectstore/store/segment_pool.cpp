#include "objectstore/store/segment_pool.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

#include <csignal>

#include "base/parallel.hpp"

namespace rlrun::objectstore {
namespace {

constexpr std::size_t kMaxIdleSegments = 256;
/// Smaller segments are made in less time than it takes to hand the work to another thread.
constexpr std::size_t kLeastToPrepare = std::size_t{4} << 20U;

/// Backs a range of `file` with huge pages. With small pages, mapping a segment costs as much as
/// filling it. Most systems do not use huge pages for shared memory by default, but MADV_COLLAPSE
/// forces them on Linux 6.1 and later. If it fails, the pages stay small.
void take_huge_pages(int file, std::size_t from, std::size_t to) {
  constexpr int kCollapse = 25;  // MADV_COLLAPSE, which Debian 12's headers lack.
  if (to < kHugePage) return;
  const Mapping whole(file, to, Mapping::Access::write);
  const std::size_t start = from / kHugePage * kHugePage;
  // Most of the time goes to zeroing the pages.
  for_each_range(to - start, [&](std::size_t first, std::size_t end) {
    for (std::size_t at = start + first; at + kHugePage <= start + end; at += kHugePage) {
      // MADV_COLLAPSE skips a range that has no page at all, so allocate one.
      if (fallocate(file, 0, static_cast<off_t>(at), 1) != 0) return;
      if (madvise(&whole.bytes()[at], kHugePage, kCollapse) != 0) return;
    }
  });
}

SegmentPtr make_segment() {
  Fd file(memfd_create("rlrun-object", MFD_CLOEXEC));
  return file ? std::make_shared<Segment>(std::move(file)) : nullptr;
}

}  // namespace

std::span<std::byte> Segment::bytes() {
  if (mapping_.bytes().empty()) {
    mapping_ = Mapping(file_.get(), size_, Mapping::Access::write);
    mapping_.populate();
  }
  return mapping_.bytes();
}

bool Segment::resize(std::size_t size) {
  if (size == size_) return true;
  mapping_ = {};
  const auto length = static_cast<off_t>(size);
  if (ftruncate(file_.get(), length) != 0) return false;
  if (size > size_) take_huge_pages(file_.get(), size_, size);
  if (size > size_ && TEMP_FAILURE_RETRY(fallocate(file_.get(), 0, 0, length)) != 0) return false;
  size_ = size;
  return true;
}

bool Segment::is_mapped_elsewhere() const {
  if (flock(file_.get(), LOCK_EX | LOCK_NB) != 0) return true;
  flock(file_.get(), LOCK_UN);
  return false;
}

SegmentPool::SegmentPool(Limits limits) : limits_(limits) {
  // `ulimit -f` applies to a memfd too. Exceeding it must be an error, and not kill the process.
  std::signal(SIGXFSZ, SIG_IGN);
}

bool SegmentPool::has_room(std::size_t size) const {
  return size <= limits_.bytes - taken_.bytes && taken_.segments < limits_.segments;
}

SegmentPtr SegmentPool::take(std::size_t size) {
  if (!has_room(size)) return nullptr;
  const auto idle = find_idle(size);
  SegmentPtr segment = idle == idle_.end() ? nullptr : remove_idle(idle);
  while (taken_.bytes + idle_bytes_ + size > limits_.bytes ||
         taken_.segments + idle_.size() >= limits_.segments) {
    remove_idle(idle_.begin());
  }
  if (!segment) segment = make_segment();
  if (!segment || !segment->resize(size)) return nullptr;
  taken_.bytes += size;
  ++taken_.segments;
  is_growing_ = false;
  if (std::exchange(segment->is_unused, false) && size >= kLeastToPrepare) {
    const std::size_t last = std::exchange(last_fresh_size_, size);
    is_growing_ = 2 * std::min(last, size) > std::max(last, size);
  }
  return segment;
}

bool SegmentPool::should_prepare_another() const {
  return is_growing_ && !has_idle(last_fresh_size_) &&
         taken_.bytes + idle_bytes_ + last_fresh_size_ <= limits_.bytes / 2 &&
         taken_.segments + idle_.size() < limits_.segments / 2;
}

SegmentPtr SegmentPool::take_empty(std::size_t size) {
  SegmentPtr segment = make_segment();
  if (!segment) return nullptr;
  taken_.bytes += size;
  ++taken_.segments;
  return segment;
}

std::list<SegmentPool::Idle>::const_iterator SegmentPool::find_idle(std::size_t size) const {
  auto best = idle_.end();
  // Reuse only a segment whose size is within a factor of two of `size`. Otherwise, resizing it
  // would free or allocate more pages than it reuses.
  std::size_t least = size;
  for (auto idle = idle_.begin(); idle != idle_.end(); ++idle) {
    const std::size_t has = idle->segment->size();
    const std::size_t misfit = has >= size ? has - size : 2 * (size - has);
    if (misfit > least) continue;
    least = misfit;
    best = idle;
  }
  return best;
}

SegmentPtr SegmentPool::remove_idle(std::list<Idle>::const_iterator idle) {
  SegmentPtr segment = idle->segment;
  idle_.erase(idle);
  idle_bytes_ -= segment->size();
  return segment;
}

void SegmentPool::give_back(SegmentPtr segment) {
  const std::size_t size = segment->size();
  give_back(std::move(segment), size);
}

void SegmentPool::give_back(SegmentPtr segment, std::size_t counted) {
  taken_.bytes -= counted;
  --taken_.segments;
  if (segment->size() != counted || segment.use_count() > 1 || segment->is_mapped_elsewhere())
    return;
  idle_bytes_ += segment->size();
  idle_.push_back({std::move(segment)});
  if (idle_.size() > kMaxIdleSegments) remove_idle(idle_.begin());
}

void SegmentPool::trim() {
  while (!idle_.empty() && idle_.front().stale) remove_idle(idle_.begin());
  for (Idle& idle : idle_) idle.stale = true;
}

}  // namespace rlrun::objectstore

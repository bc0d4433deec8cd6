#include "objectstore/mapping/mapping.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <memory>

#include "base/os/fd.hpp"
#include "base/parallel.hpp"

namespace rlrun::objectstore {

namespace {

/// Reserves an address range aligned to a huge page, or returns null. The kernel maps huge pages
/// only at aligned addresses.
void* reserve_aligned(std::size_t size) {
  std::size_t space = size + kHugePage;
  void* const first =
      mmap(nullptr, space, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (first == MAP_FAILED) return nullptr;
  void* aligned = first;
  std::align(kHugePage, size, aligned, space);
  const auto page = static_cast<std::size_t>(getpagesize());
  const std::size_t used = (size + page - 1) / page * page;
  munmap(first, size + kHugePage - space);
  if (space > used) munmap(static_cast<std::byte*>(aligned) + used, space - used);
  return aligned;
}

}  // namespace

Mapping::Mapping(int fd, std::size_t size, Access access) {
  const int protection = access == Access::read ? PROT_READ : PROT_READ | PROT_WRITE;
  const int sharing = access == Access::copy_on_write ? MAP_PRIVATE | MAP_NORESERVE : MAP_SHARED;
  void* const room = size < kHugePage ? nullptr : reserve_aligned(size);
  void* start = mmap(room, size, protection, sharing | (room != nullptr ? MAP_FIXED : 0), fd, 0);
  if (start == MAP_FAILED) {
    const int cause = errno;
    if (room != nullptr) munmap(room, size);
    errno = cause;
    throw_errno("cannot map shared memory");
  }
  bytes_ = {static_cast<std::byte*>(start), size};
}

Mapping Mapping::of_segment(const std::string& path, std::size_t size, Access access) {
  const int mode = access == Access::write ? O_RDWR : O_RDONLY;
  const Fd file(check(open(path.c_str(), mode | O_CLOEXEC), "cannot open an object in the store"));
  // Take a shared lock, which keeps the store from reusing the segment. The lock lasts as long as
  // the mapping: it belongs to the open file description, which the mapping keeps alive after
  // close.
  check(TEMP_FAILURE_RETRY(flock(file.get(), LOCK_SH)), "cannot lock an object in the store");
  Mapping mapping(file.get(), size, access);
  if (access == Access::write) mapping.populate();
  return mapping;
}

Mapping::~Mapping() {
  if (!bytes_.empty()) munmap(bytes_.data(), bytes_.size());
}

void Mapping::populate() const {
  // Ignore errors: pre-faulting is only an optimization, and Linux before 5.14 refuses it. Read
  // faults are enough even for writing, since they map shared memory writable. They also map the
  // neighbouring pages (fault-around).
  madvise(bytes_.data(), bytes_.size(), MADV_POPULATE_READ);
}

}  // namespace rlrun::objectstore

// Maps shared memory into a process.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <utility>

namespace rlrun::objectstore {

/// An owned mmap of a file, which is unmapped on destruction.
class Mapping {
 public:
  enum class Access {
    read,
    write,
    copy_on_write,  ///< Writes are private to this mapping, and do not reach the file.
  };

  Mapping() = default;
  /// Maps the first `size` bytes of `fd`. Pages are faulted in as they are touched.
  Mapping(int fd, std::size_t size, Access access);

  /// Maps a shared-memory segment of the node's object store. The store will not reuse the segment
  /// for another object while this mapping, or a forked child's copy of it, exists.
  static Mapping of_segment(const std::string& path, std::size_t size, Access access);

  Mapping(Mapping&& other) noexcept : bytes_(std::exchange(other.bytes_, {})) {}
  Mapping& operator=(Mapping&& other) noexcept {
    std::swap(bytes_, other.bytes_);
    return *this;
  }
  ~Mapping();

  [[nodiscard]] std::span<std::byte> bytes() const { return bytes_; }
  /// Pre-faults all pages, which is several times faster than a page fault for each.
  void populate() const;

 private:
  std::span<std::byte> bytes_;
};

}  // namespace rlrun::objectstore

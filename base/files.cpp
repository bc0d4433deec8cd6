#include "base/files.hpp"

#include <rlrun/errors.hpp>

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <array>

#include "base/fd.hpp"
#include "base/ids.hpp"

namespace rlrun {
namespace {

/// A file beside its target, removed on destruction.
class Draft {
 public:
  explicit Draft(const std::filesystem::path& target)
      : path_(fmt::format("{}.{:x}.tmp", target.string(), random_number())),
        what_("cannot write " + target.string()) {}
  Draft(const Draft&) = delete;
  ~Draft() { unlink(path_.c_str()); }

  const char* fill(std::string_view content, mode_t mode) {
    const Fd file(check(open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode), what_));
    write_all(file.get(), content, what_);
    check(fsync(file.get()), what_);
    return path_.c_str();
  }
  [[nodiscard]] const std::string& what() const { return what_; }

 private:
  std::string path_;
  std::string what_;
};

}  // namespace

std::string read_file(const std::filesystem::path& path, std::size_t limit) {
  const std::string what = "cannot read " + path.string();
  const Fd file(check(open(path.c_str(), O_RDONLY | O_CLOEXEC), what));
  std::string content;
  std::array<char, 65536> block;
  while (const auto count =
             check(TEMP_FAILURE_RETRY(read(file.get(), block.data(), block.size())), what)) {
    content.append(block.data(), count);
    if (content.size() > limit) {
      throw Error(
          fmt::format("{} is longer than the limit of {} MiB", path.string(), limit >> 20U));
    }
  }
  return content;
}

void replace_file(const std::filesystem::path& path, std::string_view content) {
  Draft draft(path);
  check(rename(draft.fill(content, 0666), path.c_str()), draft.what());
}

bool create_private_file(const std::filesystem::path& path, std::string_view content) {
  // link() fails when the name is taken, on NFS too, and never shows a half-written file.
  Draft draft(path);
  if (link(draft.fill(content, 0600), path.c_str()) == 0) return true;
  if (errno != EEXIST) throw_errno(draft.what());
  return false;
}

void make_folders(const std::filesystem::path& path) {
  std::error_code error;
  std::filesystem::create_directories(path, error);
  if (error) {
    throw Error(fmt::format("cannot make the folder {}: {}", path.string(), error.message()));
  }
}

}  // namespace rlrun

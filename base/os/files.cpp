#include "base/os/files.hpp"

#include <rlrun/errors.hpp>

#include <fcntl.h>
#include <fmt/format.h>
#include <fnmatch.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/ids.hpp"
#include "base/os/fd.hpp"

namespace rlrun {

Draft::Draft(const std::filesystem::path& target, mode_t mode)
    : target_(target),
      path_(fmt::format("{}.{:x}.tmp", target.string(), random_number())),
      what_("cannot write " + target.string()),
      file_(check(open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode), what_)) {}

Draft::~Draft() { unlink(path_.c_str()); }

void Draft::add(std::string_view content) { write_all(file_.get(), content, what_); }

void Draft::replace_target() {
  check(fsync(file_.get()), what_);
  check(rename(path_.c_str(), target_.c_str()), what_);
}

bool Draft::create_target() {
  check(fsync(file_.get()), what_);
  // Use link() to create the target atomically: it fails if the target exists, on NFS too, and
  // never exposes a half-written file.
  if (link(path_.c_str(), target_.c_str()) == 0) return true;
  if (errno != EEXIST) throw_errno(what_);
  return false;
}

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

std::string read_part(const std::filesystem::path& path, std::size_t offset, std::size_t most) {
  const std::string what = "cannot read " + path.string();
  const Fd file(check(open(path.c_str(), O_RDONLY | O_CLOEXEC), what));
  std::string bytes(most, '\0');
  bytes.resize(check(pread(file.get(), bytes.data(), most, static_cast<off_t>(offset)), what));
  return bytes;
}

Fd open_to_append(const std::filesystem::path& path, mode_t mode) {
  return Fd(check(open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, mode),
                  "cannot write " + path.string()));
}

void replace_file(const std::filesystem::path& path, std::string_view content) {
  Draft draft(path);
  draft.add(content);
  draft.replace_target();
}

bool create_private_file(const std::filesystem::path& path, std::string_view content) {
  Draft draft(path, 0600);
  draft.add(content);
  return draft.create_target();
}

void sync_folder(const std::filesystem::path& path) {
  const std::string what = "cannot write to " + path.string();
  const Fd folder(check(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC), what));
  // Ignore EINVAL: some shared file systems need no fsync of a folder, and reject the call.
  if (fsync(folder.get()) != 0 && errno != EINVAL) throw_errno(what);
}

std::vector<std::filesystem::path> files_matching(const std::filesystem::path& folder,
                                                  const std::string& pattern) {
  std::vector<std::filesystem::path> found;
  std::error_code unreadable;
  for (const std::filesystem::path& path :
       std::filesystem::directory_iterator(folder, unreadable)) {
    if (fnmatch(pattern.c_str(), path.filename().c_str(), FNM_EXTMATCH) == 0) found.push_back(path);
  }
  std::ranges::sort(found);
  return found;
}

void remove_files(const std::filesystem::path& folder, const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    for (const auto& file : files_matching(folder, name + "?(.+([0-9a-f]).tmp)"))
      unlink(file.c_str());
  }
  rmdir(folder.c_str());
}

void make_folders(const std::filesystem::path& path) {
  std::error_code error;
  std::filesystem::create_directories(path, error);
  if (error) {
    throw Error(fmt::format("cannot make the folder {}: {}", path.string(), error.message()));
  }
}

}  // namespace rlrun

#include "runtime/node/programs/file_cache.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/hash.hpp"
#include "base/os/environment.hpp"
#include "base/os/files.hpp"

namespace rlrun::node {
namespace {

namespace fs = std::filesystem;

constexpr std::time_t kKeptSeconds = std::time_t{30} * 24 * 3600;

}  // namespace

fs::path copies_folder() { return cache_folder() / "copies"; }

fs::path copy_with(const std::string& sha256) {
  fs::path path = copies_folder() / sha256;
  // Set the atime explicitly, since many file systems do not update it on reads.
  const std::array<timespec, 2> times{{{0, UTIME_NOW}, {0, UTIME_OMIT}}};
  utimensat(AT_FDCWD, path.c_str(), times.data(), 0);
  return path;
}

void make_room_for_copies() {
  make_folders(copies_folder());
  fs::permissions(copies_folder(), fs::perms::owner_all);
  for (const fs::path& path : fs::directory_iterator(copies_folder())) {
    struct stat about{};
    if (stat(path.c_str(), &about) != 0 || about.st_atime > std::time(nullptr) - kKeptSeconds)
      continue;
    std::error_code ignored;
    fs::remove_all(path, ignored);
  }
}

fs::path folder_of_copies(const std::map<std::string, std::string>& sums) {
  std::string content;
  for (const auto& [name, sum] : sums) content += fmt::format("{}/{}/", name, sum);
  fs::path folder = copy_with(hex_sha256(content));
  make_folders(folder);
  for (const auto& [name, sum] : sums) {
    if (symlink(("../" + sum).c_str(), (folder / name).c_str()) != 0 && errno != EEXIST) {
      throw_errno("cannot write in " + folder.string());
    }
  }
  return folder;
}

const std::string& FileSums::of(const fs::path& path) {
  std::string& sum = known_[{path, fs::file_size(path), fs::last_write_time(path)}];
  if (sum.empty()) sum = sha256_of_file(path);
  return sum;
}

}  // namespace rlrun::node

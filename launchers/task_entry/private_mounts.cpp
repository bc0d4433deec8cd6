#include "launchers/task_entry/private_mounts.hpp"

#include <rlrun/errors.hpp>

#include <fcntl.h>
#include <fmt/format.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <set>

#include "base/os/environment.hpp"
#include "base/os/files.hpp"
#include "base/process/captured.hpp"

namespace rlrun::task_entry {
namespace {

namespace fs = std::filesystem;

void enter_namespaces() {
  const uid_t user = geteuid();
  const gid_t group = getegid();
  if (unshare(CLONE_NEWNS) != 0) {
    const std::string what =
        fmt::format("file_mounts needs user namespaces, which {} does not give", host_name());
    check(unshare(CLONE_NEWUSER | CLONE_NEWNS), what);
    const auto set = [&](const char* file, const std::string& text) {
      write_all(Fd(check(open(file, O_WRONLY | O_CLOEXEC), what)).get(), text, what);
    };
    set("/proc/self/setgroups", "deny");
    set("/proc/self/uid_map", fmt::format("{0} {0} 1", user));
    set("/proc/self/gid_map", fmt::format("{0} {0} 1", group));
  }
  check(mount(nullptr, "/", nullptr, MS_REC | MS_SLAVE, nullptr), "cannot make mounts private");
}

void make_mount_point(const fs::path& path, bool is_folder) {
  if (exists(path)) return;
  make_folders(is_folder ? path : path.parent_path());
  if (!is_folder) open_to_append(path);
}

void bind(const fs::path& source, const fs::path& target) {
  make_mount_point(target, is_directory(source));
  check(mount(source.c_str(), target.c_str(), nullptr, MS_BIND | MS_REC, nullptr),
        fmt::format("cannot mount {} on {}", source.string(), target.string()));
}

/// Fills `copy` with mounts of the entries of `folder`. Those in `opened` are filled in the same
/// way instead, so that they can take new entries.
void mirror(const fs::path& folder, const fs::path& copy, const std::set<fs::path>& opened) {
  make_folders(copy);
  for (const auto& entry : fs::directory_iterator(folder)) {
    const fs::path to = copy / entry.path().filename();
    std::error_code unreadable;
    if (entry.is_symlink(unreadable)) {
      fs::copy_symlink(entry, to);
    } else if (opened.contains(entry)) {
      mirror(entry, to, opened);
    } else if (entry.exists(unreadable)) {
      bind(entry, to);
    }
  }
}

/// Replaces the root with one that looks the same, but in which the folders `opened` are in memory.
void open_up(const std::set<fs::path>& opened, const fs::path& root) {
  const std::string what = "cannot make a root folder for file_mounts";
  make_folders(root);
  check(mount("rlrun", root.c_str(), "tmpfs", 0, "mode=755"), what);
  check(mount(nullptr, root.c_str(), nullptr, MS_UNBINDABLE, nullptr), what);
  mirror("/", root, opened);
  fs::current_path(root);
  check(syscall(SYS_pivot_root, ".", "."), what);
  check(umount2(".", MNT_DETACH), what);
}

}  // namespace

void mount_copies(const std::vector<Mount>& mounts, const fs::path& scratch) {
  const fs::path folder = fs::current_path();
  std::map<fs::path, fs::path> copies;
  std::set<fs::path> opened;
  make_folders(scratch / ".mounts");
  for (std::size_t number = 0; const auto& [source, given] : mounts) {
    if (!exists(source)) {
      throw Error(fmt::format("file_mounts needs {} on {}", source.string(), host_name()));
    }
    const fs::path target = fs::weakly_canonical(given);
    const fs::path copy = copies[target] = scratch / ".mounts" / std::to_string(number++);
    output_of({"cp", "-a", "--reflink=auto", fs::canonical(source), copy});
    fs::path parent = target;
    while (!exists(parent)) parent = parent.parent_path();
    if (parent == target || (parent != "/" && access(parent.c_str(), W_OK) == 0)) continue;
    while (opened.insert(parent).second) parent = parent.parent_path();
  }
  enter_namespaces();
  if (!opened.empty()) open_up(opened, scratch / ".root");
  for (const auto& [target, copy] : copies) bind(copy, target);
  // What a task wrote into a folder in memory would be lost without a word.
  if (!opened.empty()) {
    check(mount(nullptr, "/", nullptr, MS_REMOUNT | MS_BIND | MS_RDONLY, nullptr),
          "cannot protect the root folder");
  }
  fs::current_path(folder);
}

}  // namespace rlrun::task_entry

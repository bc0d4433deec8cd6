#include "launchers/task_entry/task_entry.hpp"

#include <rlrun/errors.hpp>

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "base/hash.hpp"
#include "base/os/files.hpp"
#include "base/process/child.hpp"
#include "base/process/replace.hpp"
#include "launchers/task_entry/private_mounts.hpp"
#include "runtime/discovery/worker_spec.hpp"
#include "runtime/node/programs/file_cache.hpp"

asm(".pushsection .rodata\nrlrun_names_begin:\n.incbin \"" RLRUN_NAMES
    "\"\nrlrun_names_end:\n.popsection");
// NOLINTNEXTLINE(*-avoid-c-arrays): these are the labels above
extern "C" const char rlrun_names_begin[], rlrun_names_end[];

namespace rlrun::task_entry {
namespace {

/// Writes the library of names/main.cpp into the cache, and returns its path.
std::filesystem::path unpack_names() {
  const std::string_view library(rlrun_names_begin, rlrun_names_end - rlrun_names_begin);
  std::filesystem::path path = node::copy_with(hex_sha256(library));
  if (exists(path)) return path;
  node::make_room_for_copies();
  Draft draft(path, 0700);
  draft.add(library);
  draft.create_target();
  return path;
}

/// Returns the path of a descriptor of this process for `file`, which its command inherits.
std::string inherit(const std::string& file) {
  const int fd = check(open(file.c_str(), O_RDONLY), "cannot open " + file);
  return fmt::format("/proc/{}/fd/{}", getpid(), fd);
}

}  // namespace

void enter_task(const std::vector<std::string>& arguments) {
  const auto dashes = std::ranges::find(arguments, "--");
  if (dashes == arguments.end()) throw Error("only `rlrun group` runs `rlrun enter-task`");
  Environment environment = current_environment();
  std::string names = unpack_names();
  // LD_PRELOAD has no way to quote these.
  if (names.find_first_of(" :") != std::string::npos) names = inherit(names);
  const auto preloaded = variable("LD_PRELOAD");
  environment["LD_PRELOAD"] = preloaded ? fmt::format("{}:{}", names, *preloaded) : names;
  // A program built with AddressSanitizer would refuse to start after a preloaded library.
  environment["ASAN_OPTIONS"].insert(0, "verify_asan_link_order=0:");
  environment["RLRUN_RESOLVER"] = own_executable();

  std::vector<Mount> mounts;
  for (auto word = arguments.begin(); dashes - word >= 2; word += 2)
    mounts.push_back({word[0], word[1]});
  if (!mounts.empty()) {
    // In a user namespace, the worker's descriptors are out of reach.
    environment[discovery::kSpecVariable] = inherit(environment.at(discovery::kSpecVariable));
    mount_copies(mounts, environment.at("RLRUN_SCRATCH"));
  }
  replace_environment(environment);
  replace_process({dashes + 1, arguments.end()});
}

}  // namespace rlrun::task_entry

#include "cli/commands/drivers.hpp"

#include <rlrun/errors.hpp>

#include <unistd.h>

#include <algorithm>

#include "base/process/captured.hpp"
#include "base/process/replace.hpp"

namespace rlrun::cli {
namespace {

/// Adds LibTorch's folder to LD_LIBRARY_PATH if the dynamic loader cannot find LibTorch, which
/// `program` loads on demand through librlrun_torch.so. A prebuilt rlrun does not know where
/// LibTorch is, and the copy that rlrun was built against may have been removed.
void show_way_to_torch(const std::filesystem::path& program) {
  constexpr const char* kName = "LD_LIBRARY_PATH";
  Command listing{{program}};
  listing.environment["LD_TRACE_LOADED_OBJECTS"] = "1";
  listing.environment["LD_PRELOAD"] = "librlrun_torch.so";
  const std::string libraries = Captured(program, listing).finish();
  if (libraries.find("libtorch_cpu.so => not found") == std::string::npos) return;
  const std::string finder = program.parent_path() / "rlrun-find-torch";
  const std::string found =
      Captured("the search for LibTorch", {{finder, "--library-path"}}).finish();
  const auto given = variable(kName);
  const std::string path = (given ? *given + ":" : "") + found.substr(0, found.size() - 1);
  setenv(kName, path.c_str(), 1);  // NOLINT(concurrency-mt-unsafe): there is no other thread
}

}  // namespace

bool is_driver(const std::string& command) {
  return std::ranges::any_of(kDriverCommands, [&](const auto& one) { return command == one.name; });
}

void become_driver(std::vector<std::string> arguments) {
  const std::string command = arguments.front();
  const bool is_rl = command != "group";
  const std::string program =
      own_executable().parent_path() / (is_rl ? "rlrun-train" : "rlrun-group");
  if (!is_rl) {
    arguments.erase(arguments.begin());
  } else if (std::filesystem::exists(program)) {
    // Skip the search for LibTorch in `rlrun submit`: it only queues a job, which searches on its
    // own nodes.
    if (command != "submit") show_way_to_torch(program);
  } else {
    throw Error("`rlrun " + command + "` needs " + program + ", which is built only with LibTorch");
  }
  arguments.insert(arguments.begin(), program);
  replace_process(std::move(arguments));
}

}  // namespace rlrun::cli

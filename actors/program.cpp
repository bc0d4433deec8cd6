#include "actors/program.hpp"

#include <fmt/format.h>
#include <link.h>

#include <algorithm>
#include <filesystem>
#include <limits>

#include "actors/objects.hpp"
#include "base/child.hpp"
#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"

namespace rlrun::detail {
namespace {

/// It stays the file that this process was started from, whatever `make` does meanwhile.
constexpr const char* kExecutable = "/proc/self/exe";

/// Where this process's libraries were found, as a value for LD_LIBRARY_PATH.
std::string library_path(const Environment& environment) {
  std::vector<std::string> folders =
      split(variable(environment, "LD_LIBRARY_PATH").value_or(""), ':');
  dl_iterate_phdr(
      [](dl_phdr_info* library, std::size_t /*size*/, void* out) {
        auto& all = *static_cast<std::vector<std::string>*>(out);
        std::string folder = std::filesystem::path(library->dlpi_name).parent_path();
        if (!folder.empty() && std::ranges::find(all, folder) == all.end()) {
          all.push_back(std::move(folder));
        }
        return 0;
      },
      &folders);
  return fmt::format("{}", fmt::join(folders, ":"));
}

}  // namespace

Program::Program(int argc, char** argv, const std::string& cluster)
    : arguments_(argv, argv + argc) {
  if (arguments_.empty()) arguments_.emplace_back("rlrun-worker");
  environment_["RLRUN_CLUSTER"] = cluster;
  std::error_code removed;
  folder_ = std::filesystem::current_path(removed);
}

void Program::publish(Process& process) const {
  const std::string bytes = read_file(kExecutable, std::numeric_limits<std::size_t>::max());
  const std::string hash = sha256(bytes);
  const refs::Value stored = copy_into_draft(bytes_of(bytes), Draft::Place::store);
  const std::string libraries = library_path(environment_);
  process.ask(process.control, [&](wire::Builder message) {
    auto program = message.initProgram();
    program.setPath(wire::text(own_executable()));
    program.setSha256(wire::data(hash));
    program.setObject(raw(stored.object->id));
    program.setSize(bytes.size());
    program.setLibraryPath(wire::text(libraries));
    wire::write(program.initArguments(arguments_.size()), arguments_);
    wire::write(program.initEnvironment(environment_.size()), environment_);
    program.setFolder(wire::text(folder_));
  });
}

}  // namespace rlrun::detail

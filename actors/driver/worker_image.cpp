#include "actors/driver/worker_image.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <limits>

#include "actors/core/store_client.hpp"
#include "base/hash.hpp"
#include "base/os/files.hpp"
#include "base/process/child.hpp"
#include "base/text.hpp"
#include "runtime/discovery/attachment.hpp"

namespace rlrun::detail {
namespace {

/// This path opens the executable that this process started from, even after `make` replaces it.
constexpr const char* kExecutable = "/proc/self/exe";

void write_libraries(wire::Program::Builder program, const Paths& libraries) {
  program.setLibraryPath(wire::text(library_path(libraries)));
  auto list = program.initLibraries(libraries.size());
  for (unsigned index = 0; const std::filesystem::path& path : libraries) {
    struct stat about{};
    stat(path.c_str(), &about);
    list[index].setPath(wire::text(path));
    list[index].setSize(about.st_size);
    list[index++].setModified(about.st_mtime);
  }
}

}  // namespace

WorkerImage::WorkerImage(std::vector<std::string> arguments, const std::string& cluster)
    : arguments_(std::move(arguments)) {
  if (arguments_.empty()) arguments_.emplace_back("rlrun-worker");
  environment_["RLRUN_CLUSTER"] = cluster;
  environment_.erase(discovery::Attachment::kVariable);
  std::error_code removed;
  folder_ = std::filesystem::current_path(removed);
}

void WorkerImage::bring_library(Process& process, const std::filesystem::path& library) {
  const std::lock_guard guard(mutex_);
  // Skip a library that this process has already loaded. Loaded libraries are always sent to the
  // workers, and `ldd` might fail to find this one's dependencies.
  if (std::ranges::count(loaded_libraries(), std::filesystem::absolute(library)) == 0) {
    std::ranges::move(library_with_its_needs(library), std::back_inserter(brought_));
  }
  if (object_ != ObjectId{}) register_with_head(process);
}

void WorkerImage::publish(Process& process) {
  const std::lock_guard guard(mutex_);
  const std::string bytes = read_file(kExecutable, std::numeric_limits<std::size_t>::max());
  const refs::Value stored = copy_into_store(bytes_of(bytes), UnsealedObject::Place::store);
  process.publish(stored);
  object_ = stored.object->id;
  sha256_ = sha256(bytes);
  size_ = bytes.size();
  register_with_head(process);
}

void WorkerImage::register_with_head(Process& process) {
  Paths libraries = object_ != ObjectId{} ? loaded_libraries() : Paths{};
  libraries.insert(libraries.end(), brought_.begin(), brought_.end());
  process.ask(process.control, [&](wire::Builder message) {
    auto program = message.initProgram();
    program.setPath(wire::text(own_executable()));
    program.setSha256(wire::data(sha256_));
    program.setObject(raw(object_));
    program.setSize(size_);
    write_libraries(program, libraries);
    wire::write(program.initArguments(arguments_.size()), arguments_);
    wire::write(program.initEnvironment(environment_.size()), environment_);
    program.setFolder(wire::text(folder_));
  });
}

}  // namespace rlrun::detail

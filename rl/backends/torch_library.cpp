#include "rl/backends/torch_library.hpp"

#include <rlrun/errors.hpp>

#include <dlfcn.h>
#include <fmt/format.h>

namespace rlrun::rl {
namespace {

constexpr const char* kTorchLibrary = "librlrun_torch.so";

void* open_library(const char* name) { return dlopen(name, RTLD_LAZY | RTLD_GLOBAL); }

/// Returns the folders in which the loader looks for the executable's own libraries.
std::vector<std::filesystem::path> search_path_of_program() {
  void* program = open_library(nullptr);
  Dl_serinfo sizes{};
  if (dlinfo(program, RTLD_DI_SERINFOSIZE, &sizes) != 0) return {};
  std::vector<Dl_serinfo> buffer(sizes.dls_size / sizeof sizes + 1, sizes);
  if (dlinfo(program, RTLD_DI_SERINFO, buffer.data()) != 0) return {};
  std::vector<std::filesystem::path> folders;
  for (const Dl_serpath& entry : std::span(+buffer.front().dls_serpath, sizes.dls_cnt)) {
    folders.emplace_back(entry.dls_name);
  }
  return folders;
}

/// Loads LibTorch from the executable's RUNPATH. An installed librlrun_torch does not know where
/// LibTorch is, so rlrunConfig.cmake puts LibTorch's folder in that RUNPATH. The dynamic loader
/// does not search an executable's RUNPATH for a library's dependencies, so this function does.
bool open_libtorch_of_program() {
  for (const std::filesystem::path& folder : search_path_of_program()) {
    if (open_library((folder / "libtorch_cpu.so").c_str()) != nullptr) return true;
  }
  return false;
}

const BackendFactory* open_backends() {
  // NOLINTBEGIN(concurrency-mt-unsafe): glibc keeps `dlerror` for each thread
  void* library = open_library(kTorchLibrary);
  std::string fault = library == nullptr ? dlerror() : "";
  if (library == nullptr && open_libtorch_of_program()) {
    library = open_library(kTorchLibrary);
    if (library == nullptr) fault = dlerror();
  }
  if (library != nullptr) {
    if (void* entry = dlsym(library, "rlrun_open_backends")) {
      return reinterpret_cast<decltype(&rlrun_open_backends)>(entry)();
    }
    fault = dlerror();
  }
  // NOLINTEND(concurrency-mt-unsafe)
  throw Error(
      fmt::format("cannot load {}, which needs LibTorch {}: {}. It belongs beside librlrun_rl, and "
                  "`rlrun-find-torch --library-path` prints the LD_LIBRARY_PATH for LibTorch",
                  kTorchLibrary, libtorch_version(), fault));
}

}  // namespace

const BackendFactory& torch_backends() {
  static const BackendFactory* const backends = open_backends();
  return *backends;
}

std::filesystem::path torch_library_path() {
  torch_backends();
  Dl_info found{};
  dladdr(dlsym(RTLD_DEFAULT, "rlrun_open_backends"), &found);
  return found.dli_fname;
}

std::string libtorch_version() { return RLRUN_TORCH_VERSION; }

}  // namespace rlrun::rl

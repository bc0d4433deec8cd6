#include "rl/gpu/gpu.hpp"

#include <rlrun/errors.hpp>

#include <dlfcn.h>
#include <fmt/format.h>

#include "base/os/environment.hpp"

namespace rlrun::rl {
namespace {

constexpr const char* kCudaLibrary = "librlrun_cuda.so";

Gpu* load() {
  // The node's daemon sets CUDA_VISIBLE_DEVICES in every worker, so an empty value means no GPU.
  const std::string given = variable("CUDA_VISIBLE_DEVICES").value_or("");
  if (given.empty()) return nullptr;
  void* library = dlopen(kCudaLibrary, RTLD_NOW);
  void* entry = library != nullptr ? dlsym(library, "rlrun_open_gpu") : nullptr;
  if (entry == nullptr) {
    throw Error(fmt::format(
        "this role has GPU {}, but rlrun's CUDA library does not load ({}); it is built only with "
        "a torch package that has CUDA",
        given, dlerror()));  // NOLINT(concurrency-mt-unsafe): glibc keeps it for each thread
  }
  return reinterpret_cast<decltype(&rlrun_open_gpu)>(entry)();
}

}  // namespace

std::optional<std::filesystem::path> cuda_library() {
  Dl_info own{};
  dladdr(reinterpret_cast<void*>(&load), &own);
  const auto path = std::filesystem::path(own.dli_fname).replace_filename(kCudaLibrary);
  return std::filesystem::exists(path) ? std::optional(path) : std::nullopt;
}

Gpu* own_gpu() {
  static Gpu* const gpu = load();
  return gpu;
}

}  // namespace rlrun::rl

#include "actors/core/installation.hpp"

#include <dlfcn.h>

namespace rlrun::detail {
namespace {

/// An address inside this library. That of an exported function may be a stub in the executable.
void anchor() {}

}  // namespace

std::filesystem::path library_folder() {
  Dl_info library{};
  dladdr(reinterpret_cast<void*>(&anchor), &library);
  return std::filesystem::absolute(library.dli_fname).parent_path();
}

}  // namespace rlrun::detail

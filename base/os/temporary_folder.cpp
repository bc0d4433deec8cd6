#include "base/os/temporary_folder.hpp"

#include <fmt/format.h>

#include <cstdlib>

#include "base/os/environment.hpp"
#include "base/os/fd.hpp"

namespace rlrun {

std::filesystem::path temporary_root() { return variable("TMPDIR").value_or("/tmp"); }

TemporaryFolder::TemporaryFolder(std::string_view purpose) {
  const std::filesystem::path root = temporary_root();
  const std::string what =
      fmt::format("cannot make a {} folder in {} (TMPDIR)", purpose, root.string());
  std::string path = absolute(root) / fmt::format("rlrun-{}-XXXXXX", purpose);
  if (mkdtemp(path.data()) == nullptr) throw_errno(what);
  path_ = path;
}

void TemporaryFolder::remove() const {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace rlrun

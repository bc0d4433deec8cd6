#include "base/os/libraries.hpp"

#include <fmt/format.h>
#include <link.h>

#include <algorithm>

#include "base/process/captured.hpp"
#include "base/text.hpp"

namespace rlrun {
namespace {

void add_if_portable(Paths& libraries, const std::filesystem::path& path) {
  constexpr std::array kHostsOwn{"ld-",        "ld64.",       "libc.",      "libm.",
                                 "libmvec.",   "libdl.",      "librt.",     "libpthread.",
                                 "libutil.",   "libresolv.",  "libnss_",    "libcuda.",
                                 "libnvidia-", "libibverbs.", "librdmacm.", "libmlx5."};
  const std::string name = path.filename();
  std::error_code absent;
  if (path.has_parent_path() && std::filesystem::exists(path, absent) &&
      std::ranges::none_of(kHostsOwn, [&](const char* own) { return name.starts_with(own); })) {
    libraries.push_back(std::filesystem::absolute(path));
  }
}

}  // namespace

Paths loaded_libraries() {
  Paths libraries;
  dl_iterate_phdr(
      [](dl_phdr_info* library, std::size_t /*size*/, void* out) {
        add_if_portable(*static_cast<Paths*>(out), library->dlpi_name);
        return 0;
      },
      &libraries);
  return libraries;
}

Paths library_with_its_needs(const std::filesystem::path& library) {
  Paths libraries{std::filesystem::absolute(library)};
  constexpr std::string_view kArrow = " => ";
  for (const std::string& line : split(output_of({"ldd", libraries.front()}), '\n')) {
    const std::size_t arrow = line.find(kArrow);
    if (arrow == std::string::npos) continue;
    add_if_portable(libraries, line.substr(0, line.rfind(" (0x")).substr(arrow + kArrow.size()));
  }
  return libraries;
}

std::string library_path(const Paths& libraries) {
  std::vector<std::string> folders;
  for (const std::filesystem::path& library : libraries) {
    const std::string folder = library.parent_path();
    if (std::ranges::find(folders, folder) == folders.end()) folders.push_back(folder);
  }
  return fmt::format("{}", fmt::join(folders, ":"));
}

}  // namespace rlrun

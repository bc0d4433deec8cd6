#include "launchers/common/program_files.hpp"

#include <rlrun/errors.hpp>

#include <unistd.h>

#include <algorithm>

#include "base/process/child.hpp"
#include "base/text.hpp"

namespace rlrun::launchers {
namespace {

namespace fs = std::filesystem;

bool is_librlrun(const fs::path& library) {
  return library.filename().string().starts_with("librlrun.so");
}

fs::path find_executable(const std::string& name) {
  if (name.find('/') != std::string::npos) return fs::absolute(name).lexically_normal();
  for (const std::string& folder : split(variable("PATH").value_or(""), ':')) {
    const fs::path path = fs::path(folder) / name;
    if (access(path.c_str(), X_OK) == 0) return fs::absolute(path).lexically_normal();
  }
  return {};
}

/// Returns the libraries that `file` loads, or none if it is no dynamic executable or library.
Paths needs_of(const fs::path& file) {
  try {
    Paths libraries = library_with_its_needs(file);
    libraries.erase(libraries.begin());
    return libraries;
  } catch (const Error&) {
    return {};
  }
}

}  // namespace

bool is_within(const fs::path& path, const fs::path& folder) {
  const fs::path rest = path.lexically_relative(folder);
  return !rest.empty() && *rest.begin() != "..";
}

bool is_of_system(const fs::path& path) {
  return std::ranges::any_of(std::array{"/usr", "/lib", "/lib64", "/bin", "/sbin"},
                             [&](const char* folder) { return is_within(path, folder); });
}

ProgramFiles files_for(const std::vector<std::string>& program) {
  ProgramFiles files{.executables = {own_executable()}};
  std::map<std::string, fs::path> libraries;
  const auto add = [&](const Paths& more) {
    for (const fs::path& path : more) libraries.emplace(path.filename(), path.lexically_normal());
  };
  add(loaded_libraries());
  for (const char* name : {"rlrun-group", "rlrun-ray", "rlrun-train", "rlrun-find-torch"}) {
    const fs::path sibling = own_executable().parent_path() / name;
    if (!exists(sibling)) continue;
    files.executables.push_back(sibling);
    add(needs_of(sibling));
  }
  for (const auto& [name, path] : libraries) {
    if (is_librlrun(path)) files.library_folder = path.parent_path();
  }
  for (const char* name : {"librlrun_torch.so", "librlrun_cuda.so"}) {
    const fs::path plug_in = files.library_folder / name;
    if (exists(plug_in)) add(library_with_its_needs(plug_in));
  }
  if (const fs::path own = program.empty() ? "" : find_executable(program.front()); exists(own)) {
    const Paths needs = needs_of(own);
    const bool is_listed = std::ranges::count(files.executables, fs::canonical(own)) > 0;
    files.has_program = is_listed || std::ranges::any_of(needs, is_librlrun);
    if (files.has_program && !is_listed) files.executables.push_back(own);
    if (files.has_program) add(needs);
  }
  for (const auto& [name, path] : libraries) {
    (is_of_system(path) ? files.system_libraries : files.other_libraries).push_back(path);
  }
  return files;
}

}  // namespace rlrun::launchers

#include "launchers/common/container.hpp"

#include <rlrun/errors.hpp>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/hash.hpp"
#include "base/os/files.hpp"
#include "base/process/child.hpp"
#include "base/process/replace.hpp"
#include "base/text.hpp"
#include "launchers/common/program_files.hpp"

namespace rlrun::launchers {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

constexpr std::string_view kPyxisImage = "--container-image=";
constexpr std::string_view kPyxisMounts = "--container-mounts=";
constexpr const char* kInside = "RLRUN_IN_CONTAINER";
/// The host's folders of system libraries are mounted under this one.
constexpr std::string_view kHostRoot = "/.rlrun";

struct Mount {
  fs::path source, target;
  bool is_read_only = false;
};

std::optional<std::string> pyxis_image(const Launch& launch) {
  for (const std::string& option : launch.srun_options) {
    if (option.starts_with(kPyxisImage)) return option.substr(kPyxisImage.size());
  }
  return std::nullopt;
}

/// Returns what the run reads and writes. Each is mounted at its own path.
std::set<fs::path> own_paths(const Launch& launch, const ProgramFiles& files) {
  std::set<fs::path> paths;
  const auto add = [&](const fs::path& path) {
    std::error_code absent;
    if (path.empty() || !exists(path, absent)) return;
    paths.insert((fs::absolute(path) / "").lexically_normal().parent_path());
  };
  for (const fs::path& folder : {home_folder(), cache_folder(), launch.log_folder}) {
    if (!folder.empty()) make_folders(folder);
    add(folder);
  }
  add(fs::current_path());
  add(launch.spill_folder);
  for (const char* name : {"TMPDIR", "HF_HOME", "HF_HUB_CACHE"}) add(variable(name).value_or(""));
  add(fs::path(variable("XDG_CACHE_HOME").value_or(variable("HOME").value_or("") + "/.cache")) /
      "huggingface");
  for (const fs::path& path : launch.container_mounts) {
    if (!exists(path))
      throw Error(fmt::format("--container-mount {} does not exist", path.string()));
    add(path);
  }
  std::ranges::for_each(files.executables, add);
  for (const fs::path& library : files.other_libraries) add(library.parent_path());
  // A build's Python package is links into the source tree.
  std::error_code absent;
  for (const auto& entry :
       fs::directory_iterator(files.library_folder / "rlrun/python/rlrun", absent)) {
    if (entry.is_symlink() && entry.exists()) add(fs::canonical(entry).parent_path());
  }
  paths.erase("/");
  return paths;
}

std::vector<Mount> mounts_for(const Launch& launch, const ProgramFiles& files) {
  std::vector<Mount> mounts;
  for (const fs::path& path : own_paths(launch, files)) {
    if (mounts.empty() || !is_within(path, mounts.back().target)) mounts.push_back({path, path});
  }
  std::set<fs::path> folders;
  for (const fs::path& library : files.system_libraries) folders.insert(library.parent_path());
  for (const fs::path& folder : folders) {
    mounts.push_back({folder, std::string(kHostRoot) + folder.string(), true});
  }
  return mounts;
}

/// Returns the command that gives rlrun the libraries which the image lacks, and then runs its
/// further arguments.
Words prologue_for(const std::string& image, const ProgramFiles& files) {
  Words libraries;
  for (const fs::path& library : files.system_libraries) {
    libraries.push_back(std::string(kHostRoot) + library.string());
  }
  std::error_code absent;
  const auto changed = fs::last_write_time(image, absent).time_since_epoch().count();
  const fs::path links = home_folder() / "containers" /
                         hex_sha256(fmt::format("{} {} {}", image, changed, shell_line(libraries)));
  make_folders(links);
  if (is_of_system(files.library_folder)) {
    libraries.push_back(std::string(kHostRoot) + (files.library_folder / "rlrun").string());
  }
  // The host's own environment of Python packages would not run on the image's interpreter.
  return {"/bin/sh", "-c",
          fmt::format("{0}link_missing {1} {2}\n"
                      "export {3}=1 RLRUN_PYTHON=\"${{RLRUN_PYTHON:-python3}}\"\n"
                      "export LD_LIBRARY_PATH=\"${{LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}}\"{1}\n"
                      "exec \"$@\"",
                      kLinkMissing, shell_word(links.string()), shell_line(libraries), kInside),
          "rlrun"};
}

Words apptainer_words(const std::string& image, const std::vector<Mount>& mounts) {
  Words words{"apptainer", "exec", "--no-eval", "--pwd", fs::current_path()};
  if (fs::exists("/dev/nvidiactl") || variable("SLURM_JOB_GPUS") ||
      variable("SLURM_GPUS_ON_NODE")) {
    words.emplace_back("--nv");
  }
  const auto field = [](const char* key, const fs::path& path) {
    return fmt::format("\"{}={}\"", key, boost::replace_all_copy(path.string(), "\"", "\"\""));
  };
  for (const auto& [source, target, is_read_only] : mounts) {
    words.push_back(fmt::format("--mount=type=bind,{},{}{}", field("source", source),
                                field("destination", target), is_read_only ? ",ro" : ""));
  }
  words.push_back(image);
  return words;
}

/// Returns `options` with one list of mounts, since srun passes on only the last of several.
Words with_pyxis_mounts(Words options, const std::vector<Mount>& mounts) {
  Words listed;
  for (const auto& [source, target, is_read_only] : mounts) {
    if (source.string().find_first_of(",: \t") != std::string::npos) {
      throw Error(fmt::format("Pyxis cannot mount '{}', which has a comma, a colon or a space",
                              source.string()));
    }
    listed.push_back(
        fmt::format("{}:{}{}", source.string(), target.string(), is_read_only ? ":ro" : ""));
  }
  std::erase_if(options, [&](const std::string& option) {
    if (option.starts_with(kPyxisMounts)) listed.push_back(option.substr(kPyxisMounts.size()));
    return option.starts_with(kPyxisMounts);
  });
  options.insert(options.begin(), {"--container-workdir=" + fs::current_path().string(),
                                   fmt::format("{}{}", kPyxisMounts, fmt::join(listed, ","))});
  return options;
}

}  // namespace

bool has_container(const Launch& launch) {
  return !launch.container.empty() || pyxis_image(launch);
}

Container container_for(const Launch& launch) {
  if (!has_container(launch)) return {launch.srun_options};
  const auto for_pyxis = pyxis_image(launch);
  if (for_pyxis && !launch.container.empty()) {
    throw Error("--container is for Apptainer, and --container-image for Pyxis; choose one");
  }
  const ProgramFiles files = files_for(launch.program);
  const std::vector<Mount> mounts = mounts_for(launch, files);
  const Words prologue = prologue_for(for_pyxis.value_or(launch.container), files);
  if (for_pyxis) return {with_pyxis_mounts(launch.srun_options, mounts), prologue};
  Words prefix = apptainer_words(launch.container, mounts);
  prefix.insert(prefix.end(), prologue.begin(), prologue.end());
  return {launch.srun_options, prefix};
}

void enter_container(const Launch& launch, const std::vector<std::string>& arguments) {
  if (launch.container.empty() || variable(kInside)) return;
  Words words = container_for(launch).prefix;
  words.push_back(own_executable());
  words.insert(words.end(), arguments.begin(), arguments.end());
  replace_process(words);
}

}  // namespace rlrun::launchers

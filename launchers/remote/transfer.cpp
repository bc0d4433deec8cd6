#include "launchers/remote/transfer.hpp"

#include <rlrun/errors.hpp>

#include <fmt/format.h>

#include <map>

#include "base/ids.hpp"
#include "base/log.hpp"
#include "base/os/files.hpp"
#include "base/os/temporary_folder.hpp"
#include "base/text.hpp"
#include "launchers/common/program_files.hpp"
#include "launchers/remote/working_folder.hpp"
#include "launchers/ssh/bootstrap.hpp"
#include "runtime/discovery/log_folders.hpp"

namespace rlrun::remote {
namespace {

namespace fs = std::filesystem;

constexpr const char* kEnter = R"sh(folder=${0%/*}
unset RLRUN_TOKEN RLRUN_CLUSTER
export RLRUN_HEAD_FOLDER="$folder" RLRUN_HOME="$folder/home" PATH="$folder/bin:$PATH"
export LD_LIBRARY_PATH="$folder/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
export PYTHONPATH="$folder/lib/rlrun/python${PYTHONPATH:+:$PYTHONPATH}"
[ ! -e "$folder/on-vms" ] || export RLRUN_FETCHED_FOLDER="$folder/work"
cd "$folder/work" && exec "$@"
)sh";

/// LibTorch and CUDA's libraries take gigabytes, so the host must have its own.
bool is_from_pip(const fs::path& library) {
  const fs::path folder = library.parent_path();
  return exists(folder / "libtorch_cpu.so") ||
         folder.string().find("/nvidia/") != std::string::npos;
}

/// Fills `stage` with links to rlrun's files, laid out as they are to be there.
void lay_out(const launchers::ProgramFiles& files, const fs::path& stage) {
  const auto link = [&](const fs::path& file, const char* folder) {
    make_folders(stage / folder);
    const fs::path name = stage / folder / file.filename();
    if (exists(file) && !exists(name)) fs::create_symlink(file, name);
  };
  for (const fs::path& executable : files.executables) link(executable, "bin");
  for (const fs::path& library : files.other_libraries) {
    if (!is_from_pip(library)) link(library, "lib");
  }
  for (const fs::path& library : files.system_libraries) {
    link(library, library.filename().string().starts_with("librlrun") ? "lib" : "system");
  }
  link(files.library_folder / "rlrun/python", "lib/rlrun");
  replace_file(stage / "enter", kEnter);
}

/// Sorts a list of paths, each ended by a null byte, by the last symbolic link to a folder that
/// they pass through under `root`, and makes them relative to it. rsync would replace that link.
std::map<fs::path, std::string> by_linked_folder(const std::string& files, const fs::path& root) {
  std::map<fs::path, std::string> lists;
  for (const std::string& name : split(files, '\0')) {
    if (name.empty()) continue;
    const fs::path file = fs::path(name).lexically_normal();
    fs::path link = file.parent_path();
    while (!link.empty() && !(is_symlink(root / link) && is_directory(root / link)))
      link = link.parent_path();
    lists[link] += "./" + (link.empty() ? file : file.lexically_relative(link)).string() + '\0';
  }
  return lists;
}

/// Removes the folder unless there is a file below it, and returns whether it is gone.
bool remove_if_hollow(const fs::path& folder) {
  if (!exists(folder)) return true;
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    if (!entry.is_directory()) return false;
  }
  remove_all(folder);
  return true;
}

}  // namespace

std::string prepare_host(const RemoteHead& remote, const Words& set_up) {
  const std::string id = fmt::format("{}-{:08x}", remote.name, random_number() >> 32U);
  const std::string output = remote.head.run(fmt::format(
      R"sh({}command -v rsync >/dev/null || fail "it has no rsync"
folder=${{RLRUN_HOME:-$HOME/.local/state/rlrun}}/heads/{}
mkdir -p "${{folder%/*}}" && mkdir -m 700 "$folder" && cd "$folder" && mkdir -p work home/logs || exit
say "$PWD")sh",
      ssh::set_up_script(set_up, id), shell_word(id)));
  return std::string(split_lines(after_mark(output)).at(0));
}

Words bring_files(const RemoteHead& remote, Words program) {
  const launchers::ProgramFiles files = launchers::files_for(program);
  const TemporaryFolder stage("stage");
  lay_out(files, stage.path());
  remote.head.copy({"--copy-links", "--compress", "--exclude=__pycache__",
                    (stage.path() / "").string(), remote.head.at(remote.folder)});
  Words words = working_folder_options();
  words.insert(words.end(),
               {"--update", remote.local_folder / "", remote.head.at(remote.folder + "/work")});
  remote.head.copy(words);
  remote.head.run(fmt::format(
      R"({}cd {} && link_missing lib "$PWD"/system/* && {{ [ -e brought ] || : >brought; }})",
      launchers::kLinkMissing, shell_word(remote.folder)));
  if (program.empty()) return program;
  const fs::path path = program.front();
  const bool is_inside =
      path.is_relative() && path.has_parent_path() &&
      launchers::is_within(fs::absolute(path).lexically_normal(), remote.local_folder);
  if (files.has_program && !is_inside) program.front() = path.filename();
  return program;
}

bool fetch_results(const RemoteHead& remote, bool is_last) {
  const auto fetch = [&](const Connection& host, const fs::path& folder, const char* condition) {
    const std::string files = after_mark(
        host.run(fmt::format("cd {}/work && printf %s {} && find . ! -type d {} -print0",
                             shell_word(folder.string()), shell_word(ssh::kMark), condition)));
    const fs::path aside = remote.local_folder / ("fetched-" + folder.filename().string());
    for (const auto& part : by_linked_folder(files, remote.local_folder)) {
      const auto copy = [&](Words words, const fs::path& target) {
        make_folders(target);
        words.insert(words.end(), {"--ignore-missing-args", "--from0", "--files-from=-",
                                   host.at(folder / "work" / part.first / ""), target / ""});
        host.copy(words, part.second);
      };
      const fs::path here = weakly_canonical(remote.local_folder / part.first);
      copy({"--update", "--delay-updates"}, here);
      // What still differs was skipped as newer here, which may be only a clock's fault.
      if (is_last)
        copy({"--compare-dest=" + here.string(), "--no-perms", "--no-links"}, aside / part.first);
    }
    if (is_last && !remove_if_hollow(aside))
      report(fmt::format("some files were newer here; the host's are in {}", aside.string()));
  };
  try {
    fetch(remote.head, remote.folder, "-cnewer ../brought");
    return true;
  } catch (const Error& error) {
    if (!remote.second) throw;
    report(fmt::format("{}\n  Trying the copy on {}", error.what(), remote.second->host.label()));
  }
  fetch(*remote.second, copy_of(remote.folder), "! -path '*/.~tmp~/*'");
  return false;
}

void fetch_log(const RemoteHead& remote) {
  const fs::path here = discovery::log_folder_of(remote.name);
  make_folders(here.parent_path());
  remote.head.copy(
      {"--ignore-missing-args", "--delete",
       remote.head.at(fmt::format("{}/home/logs/{}", remote.folder, here.filename().string())),
       here.parent_path()});
}

}  // namespace rlrun::remote

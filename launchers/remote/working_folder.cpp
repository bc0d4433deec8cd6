#include "launchers/remote/working_folder.hpp"

#include <rlrun/errors.hpp>

#include <fmt/format.h>
#include <unistd.h>

#include "base/os/temporary_folder.hpp"
#include "base/process/child.hpp"
#include "base/text.hpp"
#include "launchers/common/program_files.hpp"

namespace rlrun::remote {
namespace {

namespace fs = std::filesystem;

/// rsync tries each pattern on each file.
constexpr std::size_t kMaxIgnoreBytes = std::size_t{64} << 10U;

void check_ignore_file(const fs::path& folder) {
  const fs::path file = folder / ".rlrunignore";
  if (!fs::is_regular_file(file) || fs::file_size(file) <= kMaxIgnoreBytes) return;
  throw Error(fmt::format("{} is longer than the limit of {}; name folders, or use wildcards",
                          file.string(), format_bytes(kMaxIgnoreBytes)));
}

/// Throws if `path` leads to the home folder, to a folder above it, or into its .ssh or .aws.
void refuse_keys(const fs::path& path, const char* remedy) {
  const auto refuse = [&](const std::string& what) {
    throw Error(fmt::format("--remote-head copies the working folder, and {} {}; {}", path.string(),
                            what, remedy));
  };
  std::error_code unreadable;
  const fs::path target = canonical(path, unreadable);
  if (unreadable) return;
  const fs::path home = fs::weakly_canonical(variable("HOME").value_or("/"));
  if (launchers::is_within(home, target)) refuse("holds your home folder with its keys");
  for (const char* keys : {".ssh", ".aws"}) {
    const fs::path folder = canonical(home / keys, unreadable);
    if (!unreadable && launchers::is_within(target, folder))
      refuse(fmt::format("leads to your keys in ~/{}", keys));
  }
}

/// Returns the path in a line of rsync's listing, where an unprintable byte is `\#` and three octal
/// digits, and a folder's name ends in a slash.
fs::path listed_path(std::string line) {
  for (auto at = line.find("\\#"); at != std::string::npos; at = line.find("\\#", at + 1)) {
    const std::string digits = line.substr(at + 2, 3);
    if (digits.size() == 3 && digits.find_first_not_of("01234567") == std::string::npos)
      line.replace(at, 5, 1, static_cast<char>(std::stoi(digits, nullptr, 8)));
  }
  if (line.ends_with('/')) line.pop_back();
  return line;
}

}  // namespace

std::vector<std::string> working_folder_options() {
  return {"--copy-unsafe-links", "--exclude=.git", "--filter=dir-merge,- .rlrunignore"};
}

void check_working_folder(const fs::path& folder) {
  refuse_keys(folder, "start it in your project's folder");
  check_ignore_file(folder);

  // A dry run lists what the copy would take. Its errors are left for the copy to report.
  const TemporaryFolder empty("listing");
  std::vector<std::string> words = working_folder_options();
  words.insert(words.begin(), {"rsync", "--dry-run", "--recursive", "--links", "--out-format=%n"});
  words.insert(words.end(), {folder / "", empty.path()});
  Pipe listing = make_pipe();
  const Fd errors = make_memory_file("errors");
  const Child rsync = Child::spawn(
      {.arguments = words,
       .descriptors = {{STDOUT_FILENO, listing.write.get()}, {STDERR_FILENO, errors.get()}},
       .own_session = true});
  listing.write.reset();

  // Each line is checked as it comes, since a link to the root would list the whole machine.
  for (std::string text; read_more(listing.read.get(), text);) {
    while (const auto line = take_line(text)) {
      const fs::path path = folder / listed_path(*line);
      std::error_code gone;
      if (is_symlink(path, gone)) refuse_keys(path, "remove that link, or name it in .rlrunignore");
    }
  }
}

}  // namespace rlrun::remote

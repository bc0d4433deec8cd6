#include "launchers/remote/working_folder.hpp"

#include <rlrun/errors.hpp>

#include <fmt/format.h>
#include <unistd.h>

#include <map>

#include "base/os/files.hpp"
#include "base/os/temporary_folder.hpp"
#include "base/process/child.hpp"
#include "base/text.hpp"
#include "launchers/common/program_files.hpp"

namespace rlrun::remote {
namespace {

namespace fs = std::filesystem;

/// rsync tries each pattern on each file.
constexpr std::size_t kMaxIgnoreBytes = std::size_t{64} << 10U;
/// rsync's status when a file was deleted while it ran.
constexpr int kFileVanished = 24;

void check_ignore_file(const fs::path& folder) {
  const fs::path file = folder / ".rlrunignore";
  if (!fs::is_regular_file(file) || fs::file_size(file) <= kMaxIgnoreBytes) return;
  throw Error(fmt::format("{} is longer than the limit of {}; name folders, or use wildcards",
                          file.string(), format_bytes(kMaxIgnoreBytes)));
}

/// Where the user's keys really are. A manager of dotfiles makes links of these files and folders.
class Keys {
 public:
  Keys() {
    for (const char* folder : {".ssh", ".aws"}) {
      add(home_ / folder);
      std::error_code absent;
      for (const auto& entry : fs::directory_iterator(home_ / folder, absent)) {
        if (entry.is_symlink()) add(entry);
      }
    }
  }

  /// Throws if `path` leads to keys, to the home folder or to a folder above it.
  void refuse(const fs::path& path, const char* remedy) const {
    const auto fail = [&](const std::string& what) {
      throw Error(fmt::format("--remote-head copies the working folder, and {} {}; {}",
                              path.string(), what, remedy));
    };
    std::error_code unreadable;
    const fs::path target = canonical(path, unreadable);
    if (unreadable) return;
    if (launchers::is_within(home_, target)) fail("holds your home folder with its keys");
    for (const auto& [place, name] : names_) {
      if (launchers::is_within(target, place)) fail("leads to your keys in ~/" + name);
    }
  }

 private:
  void add(const fs::path& path) {
    std::error_code absent;
    const fs::path place = canonical(path, absent);
    if (!absent) names_.emplace(place, path.lexically_relative(home_));
  }

  fs::path home_ = fs::weakly_canonical(variable("HOME").value_or("/"));
  std::map<fs::path, std::string> names_;
};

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
  const Keys keys;
  keys.refuse(folder, "start it in your project's folder");
  check_ignore_file(folder);

  // A dry run lists what the copy would take.
  const TemporaryFolder empty("listing");
  std::vector<std::string> words = working_folder_options();
  words.insert(words.begin(), {"rsync", "--dry-run", "--recursive", "--links", "--out-format=%n"});
  words.insert(words.end(), {folder / "", empty.path()});
  Pipe listing = make_pipe();
  const Fd errors = make_memory_file("errors");
  Child rsync = Child::spawn(
      {.arguments = words,
       .descriptors = {{STDOUT_FILENO, listing.write.get()}, {STDERR_FILENO, errors.get()}},
       .own_session = true});
  listing.write.reset();

  // Each line is checked as it comes, since a link to the root would list the whole machine.
  for (std::string text; read_more(listing.read.get(), text);) {
    while (const auto line = take_line(text))
      keys.refuse(folder / listed_path(*line), "remove it, or name it in .rlrunignore");
  }
  if (const int status = rsync.wait().as_code(); status == 0 || status == kFileVanished) return;
  std::string last;
  add_to_last_lines(last, read_file(errors.path(), std::numeric_limits<std::size_t>::max()));
  throw Error(
      "rsync cannot read all of the working folder; mend these, or name them in .rlrunignore" +
      quote_last_lines(last));
}

}  // namespace rlrun::remote

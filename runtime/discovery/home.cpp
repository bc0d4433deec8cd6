#include "runtime/discovery/home.hpp"

#include <rlrun/errors.hpp>

#include <boost/algorithm/string/trim.hpp>
#include <fmt/format.h>
#include <sys/stat.h>

#include "base/ids.hpp"
#include "base/os/environment.hpp"
#include "base/os/fd.hpp"
#include "base/os/files.hpp"

namespace rlrun::discovery {
namespace {

std::string trimmed(const std::string& token, const std::string& source) {
  std::string text = boost::algorithm::trim_copy(token);
  if (text.empty()) throw Error(source + " holds no token");
  return text;
}

}  // namespace

std::string user_token() {
  if (const auto token = variable("RLRUN_TOKEN")) return trimmed(*token, "RLRUN_TOKEN");
  const std::filesystem::path path = home_folder() / "token";
  struct stat about{};
  if (stat(path.c_str(), &about) != 0) {
    make_folders(path.parent_path());
    // If several processes race to create the auth token file, only one succeeds. All of them then
    // read the token from that file.
    create_private_file(path, fmt::format("{:016x}{:016x}{:016x}{:016x}\n", random_number(),
                                          random_number(), random_number(), random_number()));
    check(stat(path.c_str(), &about), "cannot read " + path.string());
  }
  if ((about.st_mode & (S_IRWXG | S_IRWXO)) != 0) {
    throw Error(fmt::format(
        "other users can get at {}; remove it, or make it private with chmod 600", path.string()));
  }
  return trimmed(read_file(path), path.string());
}

}  // namespace rlrun::discovery

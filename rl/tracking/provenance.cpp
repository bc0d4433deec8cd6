#include "rl/tracking/provenance.hpp"

#include <rlrun/cluster.hpp>
#include <rlrun/errors.hpp>

#include "base/os/files.hpp"
#include "base/process/captured.hpp"

namespace rlrun::rl {
namespace {

/// Returns the working folder's git commit, or "" outside a repository or without git.
std::string users_commit() try {
  constexpr std::chrono::seconds kLimit{10};
  return Captured("git", {{"git", "describe", "--always", "--abbrev=40", "--exclude=*", "--dirty"}})
      .finish(kLimit);
} catch (const Error&) {
  return "";
}

}  // namespace

void write_provenance(const std::filesystem::path& run, const std::string& settings,
                      const std::string& libtorch_version) {
  const std::filesystem::path folder = run / "configs";
  make_folders(folder);
  replace_file(folder / "run.toml", settings);
  replace_file(folder / "versions.txt",
               "rlrun " RLRUN_VERSION "\nLibTorch " + libtorch_version + "\n");
  replace_file(folder / "commit.txt", users_commit());
  std::string hosts;
  for (const Node& node : nodes()) hosts += node.hostname + "\n";
  replace_file(folder / "hosts.txt", hosts);
}

}  // namespace rlrun::rl

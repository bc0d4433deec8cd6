#include "cli/commands/forwarding.hpp"

#include <rlrun/errors.hpp>

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include "base/log.hpp"
#include "base/os/environment.hpp"
#include "launchers/remote/remote_launch.hpp"
#include "launchers/remote/transfer.hpp"
#include "runtime/link/sockets.hpp"

namespace rlrun::cli {

std::optional<int> forward_if_remote(const CLI::App& command, const Wanted& cluster,
                                     std::vector<std::string> arguments,
                                     const std::vector<std::string>& program) {
  const std::string& name = command.get_name();
  const bool is_local = name == "down" || name == "fetch" || name == "join" ||
                        (name == "doctor" && !cluster) ||
                        (name == "dashboard" && command.count("FOLDER") > 0);
  if (is_local || command.get_option_no_throw("--cluster") == nullptr) return std::nullopt;
  const auto remote = remote::find_remote(cluster);
  if (!remote) return std::nullopt;
  if (name == "attach" && !program.empty()) return remote::attach(*remote, program);
  std::uint16_t port = 0;
  if (name == "dashboard" && command.count("--port") > 0) {
    port = command.get_option("--port")->as<std::uint16_t>();
  } else if (name == "dashboard") {
    port = link::port_of(link::reserve_port("127.0.0.1"));
    arguments.push_back(fmt::format("--port={}", port));
  }
  const int status = remote::forward(*remote, arguments, port);
  if (name == "timeline") remote::fetch_results(*remote);
  return status;
}

std::optional<int> attach_if_remote(std::vector<std::string> arguments) {
  const auto remote = remote::read_remote(variable("RLRUN_CLUSTER").value_or(""));
  if (!remote) return std::nullopt;
  arguments.insert(arguments.begin(), "rlrun");
  return remote::attach(*remote, arguments);
}

void fetch(const Wanted& cluster) {
  const auto remote = remote::find_remote(cluster);
  if (!remote)
    throw Error("only a cluster that was started here with --remote-head has results to fetch");
  remote::fetch_results(*remote);
  report(fmt::format("the results of {} are in {}", remote->name, remote->local_folder.string()));
}

}  // namespace rlrun::cli

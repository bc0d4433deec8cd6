#include "rl/inference/servers.hpp"

#include <fmt/format.h>

#include "base/clock.hpp"
#include "base/ids.hpp"
#include "rl/config/role_placement.hpp"
#include "rl/config/secrets.hpp"
#include "rl/hosted/hosted_roles.hpp"
#include "rl/inference/proxy.hpp"

namespace rlrun::rl {
namespace {

/// The limit on a proxy's open calls. It is high, so that calls wait in the proxy's priority queue,
/// and not in the runtime's FIFO queue.
constexpr int kMaxOpenCalls = 1 << 19;

/// Starts one server, and returns the service that takes its requests.
Service start_server(int nodes, Options options, const Program& program) {
  if (nodes == 1) return serve(options, program);
  options.resources.cpus /= nodes;
  options.resources.gpus /= nodes;
  options.collective = true;
  // The server's parts restart together, at the cost of one restart to the servers' supervisor.
  options.supervisor = supervise(
      {.strategy = Restart::one_for_all, .max_restarts = 0, .parent = options.supervisor});
  return serve_group(nodes, options, program).front();
}

}  // namespace

void start_servers(const Config& config, const RunAssets& assets,
                   const std::filesystem::path& folder, const Where& where) {
  const InferenceConfig& inference = config.inference;
  const Supervisor supervisor = hourly_supervisor(inference.max_restarts);
  if (inference.backend == Backend::transformers) {
    return start_transformers_engines(
        config, assets,
        {.resources = {.cpus = inference.cpus, .gpus = inference.gpus},
         .on = where,
         .supervisor = supervisor});
  }
  const std::string key = fmt::format("{:016x}{:016x}", random_number(), random_number());
  // SGLang prints its flags, including the API key, so redact the key from the logs.
  keep_out_of_logs(key);
  const auto settings = ServerSettings::of(config, assets.model);
  std::vector<Service> servers;
  for (int rank = 0; rank < inference.dp; ++rank) {
    auto [command, arguments, prologue, variables, health_path] =
        backend_of(settings, InferenceProxy::folder_of(folder, rank))
            ->prepare(folder.parent_path() / "base");
    variables[kKeyVariable] = key;
    if (!inference.command.empty()) command = inference.command;
    // The umask keeps other users away from the Unix sockets between the server's processes.
    command.insert(command.begin(),
                   {"sh", "-c", fmt::format("set -e\numask 077\n{}\nexec \"$@\"", prologue), "sh"});
    command.insert(command.end(), arguments.begin(), arguments.end());
    command.insert(command.end(), inference.args.begin(), inference.args.end());
    // The health check is lenient, since a server answers slowly while it loads weights.
    const Health health{health_path,
                        from_seconds(inference.ready_within),
                        std::chrono::seconds(10),
                        6,
                        key,
                        /*first_rank_only=*/true};
    servers.push_back(
        start_server(static_cast<int>(inference.nodes),
                     {.name = assets.name_prefix + "inference/" + std::to_string(rank),
                      .resources = {.cpus = inference.cpus, .gpus = inference.gpus},
                      .on = where,
                      .supervisor = supervisor,
                      .env = variables},
                     // Restart the server on any exit: vLLM exits with 0 when its engine's
                     // process dies.
                     {.command = command, .health = health, .permanent = true}));
  }
  spawn_group<InferenceProxy>(
      static_cast<int>(inference.dp),
      {.name = assets.name_prefix + kProxyGroup,
       .supervisor = hourly_supervisor(config.roles.rollout.max_restarts),
       .retry = true,
       .call_limit = from_seconds(config.roles.rollout.deadline + inference.ready_within),
       .max_open_calls = kMaxOpenCalls},
      config, assets, servers, folder, key);
}

}  // namespace rlrun::rl

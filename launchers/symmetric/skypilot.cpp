#include "launchers/symmetric/skypilot.hpp"

#include <rlrun/errors.hpp>

#include <fmt/format.h>

#include <sstream>

#include "base/hash.hpp"
#include "runtime/discovery/find.hpp"
#include "runtime/link/hosts.hpp"

namespace rlrun::launchers {

std::string SkyPilotTask::cluster_name() const { return "sky-" + hex_sha256(id).substr(0, 8); }

std::vector<std::uint16_t> SkyPilotTask::ports() const {
  // The port range lies above the ports that SkyPilot's own Ray cluster uses, and below Kubernetes'
  // NodePorts and the kernel's ephemeral ports.
  constexpr unsigned kFirst = 20000, kCount = 10000;
  std::vector<std::uint16_t> all;
  for (const char salt : {'a', 'b', 'c', 'd'}) {
    all.push_back(kFirst + std::stoul(hex_sha256(id + salt).substr(0, 8), nullptr, 16) % kCount);
  }
  return all;
}

discovery::Contact SkyPilotTask::find_head(const std::string& cluster, std::string& refusal) const {
  std::string problem;
  for (const std::uint16_t port : ports()) {
    discovery::Contact contact =
        discovery::find_cluster(Address{.host = addresses.front(), .port = port}.host_and_port());
    try {
      const auto found = discovery::HeadClient(contact).cluster(std::chrono::seconds(3));
      if (wire::read(found->getName()) == cluster) return contact;
    } catch (const Unreachable& error) {
      if (problem.empty()) problem = error.what();
    } catch (const Error& error) {
      // Save the error and try the other ports: the server that rejected us may be unrelated.
      refusal = fmt::format("{}; give all of the task's nodes one RLRUN_TOKEN, as a secret",
                            error.what());
    }
  }
  throw Unreachable(refusal.empty() ? problem : refusal);
}

std::optional<SkyPilotTask> read_skypilot_task(const Environment& environment) {
  SkyPilotTask task{variable(environment, "SKYPILOT_TASK_ID").value_or(""), {}};
  std::istringstream lines(variable(environment, "SKYPILOT_NODE_IPS").value_or(""));
  for (std::string address; lines >> address;) task.addresses.push_back(address);
  if (task.addresses.empty()) return std::nullopt;
  task.addresses.front() = link::resolve(task.addresses.front()).front();
  task.rank = numeric_variable(environment, "SKYPILOT_NODE_RANK").value_or(0);
  task.gpus = numeric_variable(environment, "SKYPILOT_NUM_GPUS_PER_NODE");
  return task;
}

}  // namespace rlrun::launchers

#include "runtime/node/workers/worker_environment.hpp"

#include <fmt/format.h>
#include <sys/auxv.h>

#include <algorithm>

#include "base/process/child.hpp"
#include "runtime/wire/convert.hpp"

namespace rlrun::node {
namespace {

std::filesystem::path folder_of_rlrun() {
  if (own_executable().filename() == "rlrun") return own_executable().parent_path();
  // A copy that ssh has brought is named after its hash, and was started through a link.
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return std::filesystem::path(reinterpret_cast<const char*>(getauxval(AT_EXECFN))).parent_path();
}

}  // namespace
namespace {

bool describes_node(const Environment::value_type& entry) {
  const std::string& name = entry.first;
  return name.starts_with("SLURM") || name == "HOSTNAME" || name == "TMPDIR" ||
         name == "XDG_RUNTIME_DIR";
}

}  // namespace

Environment worker_environment(wire::StartWorker::Reader start, const Environment& daemon,
                               const std::string& interface) {
  Environment environment = wire::read(start.getProgram().getEnvironment());
  std::erase_if(environment, describes_node);
  std::ranges::copy_if(daemon, std::inserter(environment, environment.end()), describes_node);
  environment["CUDA_VISIBLE_DEVICES"] =
      fmt::format("{}", fmt::join(wire::read(start.getGpuIds()), ","));
  // Limit OpenMP threads to the number of CPUs that the worker requested. By default, each worker's
  // numerical libraries start a thread for every core of the machine.
  environment.emplace("OMP_NUM_THREADS",
                      std::to_string(std::max(1, static_cast<int>(start.getCpus()))));
  // If the daemon inherited no CUDA_VISIBLE_DEVICES, it numbered the GPUs in PCI bus order. Make
  // CUDA in the worker use that order too, so that the assigned ids mean the same GPUs.
  if (!daemon.contains("CUDA_VISIBLE_DEVICES")) environment["CUDA_DEVICE_ORDER"] = "PCI_BUS_ID";
  // Guarantee A2: NCCL and Gloo do not authenticate their peers, so restrict them to the cluster's
  // network interface. They would otherwise choose an interface themselves.
  environment.insert({{"NCCL_SOCKET_IFNAME", interface}, {"GLOO_SOCKET_IFNAME", interface}});
  // A service's external program may run `rlrun`, so add the folder of this daemon's executable to
  // PATH. On a host reached by ssh, that is the only copy of `rlrun`.
  if (start.hasService()) {
    environment["PATH"] =
        fmt::format("{}:{}", variable(environment, "PATH").value_or("/bin:/usr/bin"),
                    folder_of_rlrun().string());
  }
  for (const auto& [name, value] : wire::read(start.getEnvironment())) environment[name] = value;
  return environment;
}

}  // namespace rlrun::node

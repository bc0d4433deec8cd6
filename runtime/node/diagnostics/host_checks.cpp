#include "runtime/node/diagnostics/host_checks.hpp"

#include <rlrun/errors.hpp>

#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/os/fd.hpp"
#include "base/text.hpp"
#include "runtime/node/diagnostics/gpu_checks.hpp"

namespace rlrun::node {
namespace {

using Level = wire::Finding::Level;

/// The major version of CUDA that LibTorch was built for, or 0.
#ifdef RLRUN_TORCH_CUDA
constexpr int kTorchCuda = RLRUN_TORCH_CUDA;
#else
constexpr int kTorchCuda = 0;
#endif

Finding with_doubts(const char* topic, std::string facts, const std::vector<std::string>& doubts) {
  for (const std::string& doubt : doubts) facts += "; " + doubt;
  return {topic, doubts.empty() ? Level::OK : Level::WARNING, std::move(facts)};
}

rlim_t limit_on(int resource) {
  rlimit limit{};
  getrlimit(resource, &limit);
  return limit.rlim_cur;
}

Finding examine_limits(const NodeInfo& node_info) {
  constexpr rlim_t kEnough = 4096;
  const auto show = [](int resource) {
    return limit_on(resource) == RLIM_INFINITY ? "any number of"
                                               : std::to_string(limit_on(resource));
  };
  std::vector<std::string> doubts;
  if (limit_on(RLIMIT_NOFILE) < kEnough)
    doubts.emplace_back("objects will spill early: raise `ulimit -Hn`");
  if (limit_on(RLIMIT_NPROC) < kEnough)
    doubts.emplace_back("few actors can start: raise `ulimit -u`");
  if (limit_on(RLIMIT_AS) != RLIM_INFINITY)
    doubts.emplace_back("`ulimit -v` may stop CUDA and the store");
  if (limit_on(RLIMIT_FSIZE) < node_info.node.store_bytes)
    doubts.emplace_back("`ulimit -f` limits the size of an object");
  if (limit_on(RLIMIT_MEMLOCK) != RLIM_INFINITY && access("/dev/infiniband", F_OK) == 0) {
    doubts.emplace_back("RDMA needs `ulimit -l unlimited`");
  }
  return with_doubts(
      "limits", fmt::format("{} open files, {} processes", show(RLIMIT_NOFILE), show(RLIMIT_NPROC)),
      doubts);
}

std::size_t room_in(const std::filesystem::path& folder) {
  std::error_code error;
  const std::size_t room = std::filesystem::space(folder, error).available;
  return error ? 0 : room;
}

Finding examine_memory(const NodeSpec& node) {
  constexpr std::size_t kEnoughForNccl = std::size_t{1} << 30U;
  try {
    const Fd segment = make_memory_file("rlrun-doctor", "x");
    const Fd again(
        check(open(segment.path().c_str(), O_RDWR | O_CLOEXEC), "cannot open it by /proc"));
  } catch (const Error& error) {
    return {"shared memory", Level::FAULT, error.what()};
  }
  std::vector<std::string> doubts;
  if (node.store_bytes > node.offer.node.resources.memory)
    doubts.emplace_back("lower --object-store-memory");
  if (!node.offer.gpus.empty() && room_in("/dev/shm") < kEnoughForNccl) {
    doubts.push_back(
        fmt::format("NCCL has only {} in /dev/shm", format_bytes(room_in("/dev/shm"))));
  }
  return with_doubts("shared memory",
                     fmt::format("a store of {}, in {} of memory", format_bytes(node.store_bytes),
                                 format_bytes(node.offer.node.resources.memory)),
                     doubts);
}

Finding examine_spilling(const NodeSpec& node) {
  const std::string folder = node.spill_folder;
  if (access(folder.c_str(), W_OK) != 0) {
    return {"spilling", Level::FAULT, fmt::format("cannot write in {}: set --spill-dir", folder)};
  }
  return {"spilling", Level::OK,
          fmt::format("{} free in {}", format_bytes(room_in(folder)), folder)};
}

Finding examine_gpus(const std::vector<placement::Gpu>& gpus) {
  if (gpus.empty()) return {"GPUs", Level::OK, "none offered"};
  std::vector<std::string> known, unknown, doubts;
  for (const placement::Gpu& gpu : gpus) {
    gpu.uuid.empty() ? unknown.push_back(gpu.id) : known.push_back(gpu.model);
  }
  if (!unknown.empty()) {
    doubts.push_back(fmt::format("NVIDIA's driver does not list GPU {}", fmt::join(unknown, ", ")));
  }
  return with_doubts(
      "GPUs", fmt::format("{} offered{}", gpus.size(), known.empty() ? "" : ": " + known.front()),
      doubts);
}

}  // namespace

std::vector<Finding> examine_host(const NodeInfo& node_info) {
  utsname system{};
  uname(&system);
  const std::string& host = node_info.address.host;
  std::vector<Finding> all{
      {"version", Level::OK, "rlrun " RLRUN_VERSION},
      {"system", Level::OK, fmt::format("Linux {} on {}", system.release, system.machine)},
      {"token", Level::OK, "the same as here"},
      {"address", Level::OK,
       host.empty() ? "none, as it has one node"
                    : fmt::format("{} on {}", host, node_info.node.interface)},
      {"objects by", Level::OK,
       node_info.transport.empty() ? "links, without UCX" : node_info.transport},
      examine_limits(node_info),
      examine_memory(node_info.node),
      examine_spilling(node_info.node),
      examine_gpus(node_info.node.offer.gpus)};
  if (node_info.node.offer.gpus.empty()) return all;
  const auto gpus = placement::ask_nvml();
  if (kTorchCuda > 0 && gpus && !gpus->empty()) {
    all.push_back(
        examine_cuda(std::ranges::min(*gpus, {}, &placement::NvmlGpu::capability), kTorchCuda));
  }
  if (const std::vector<RdmaPort> ports = active_rdma_ports(); !ports.empty()) {
    all.push_back(examine_nccl({ports, dlopen("libibverbs.so.1", RTLD_LAZY) != nullptr,
                                access("/dev/infiniband", F_OK) == 0},
                               current_environment()));
  }
  return all;
}

}  // namespace rlrun::node

#include "runtime/node/diagnostics/gpu_checks.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"

namespace rlrun::node {
namespace {

/// Returns whether `list`, the value of NCCL_IB_HCA, selects `port`. Its entries are NAME[:PORT]. A
/// leading ^ excludes them, and a leading = matches names exactly instead of as prefixes.
bool is_selected(const RdmaPort& port, std::string list) {
  const bool excludes = list.starts_with('^');
  list.erase(0, excludes ? 1 : 0);
  const bool is_exact = list.starts_with('=');
  list.erase(0, is_exact ? 1 : 0);
  const std::vector<std::string> own = split(port.name, ':');
  const auto matches = [&](const std::string& entry) {
    const std::vector<std::string> parts = split(entry, ':');
    return !parts.empty() && (is_exact ? own[0] == parts[0] : own[0].starts_with(parts[0])) &&
           (parts.size() == 1 || parts[1] == own[1]);
  };
  return list.empty() || std::ranges::any_of(split(list, ','), matches) != excludes;
}

std::optional<std::string> why_tcp(const Fabric& fabric, const Environment& environment) {
  const auto value = [&](const char* name) { return variable(environment, name).value_or(""); };
  if (!value("NCCL_IB_DISABLE").empty() && value("NCCL_IB_DISABLE") != "0") {
    return "NCCL_IB_DISABLE is set";
  }
  if (strcasecmp(value("NCCL_NET").c_str(), "socket") == 0) return "NCCL_NET is Socket";
  if (!fabric.has_verbs) return "libibverbs.so.1 does not load; install rdma-core";
  if (!fabric.has_devices) return "/dev/infiniband is missing, as in a container without it";
  const auto is_used = [&](const RdmaPort& port) {
    return is_selected(port, value("NCCL_IB_HCA"));
  };
  if (std::ranges::none_of(fabric.ports, is_used)) return "NCCL_IB_HCA selects no active port";
  return std::nullopt;
}

}  // namespace

Finding examine_cuda(const placement::NvmlGpu& gpu, int torch_cuda) {
  using enum wire::Finding::Level;
  if (gpu.cuda_version == 0) return {"CUDA", WARNING, "NVIDIA's driver does not say which it runs"};
  const int major = gpu.cuda_version / 1000;
  const std::string facts = fmt::format("the driver runs CUDA {}.{}, and torch is built for {}",
                                        major, gpu.cuda_version % 1000 / 10, torch_cuda);
  if (torch_cuda >= 13 && gpu.capability > 0 && gpu.capability < 75) {
    return {"CUDA", FAULT,
            fmt::format("{}, which has dropped the {}; build rlrun on a torch for CUDA 12.6", facts,
                        gpu.model)};
  }
  if (major >= torch_cuda) return {"CUDA", OK, facts};
  return {"CUDA", FAULT,
          fmt::format("{}; install {}, or build rlrun on a torch for CUDA {}", facts,
                      torch_cuda == 13 ? "driver 580 or later" : "a later driver", major)};
}

Finding examine_nccl(const Fabric& fabric, const Environment& environment) {
  const RdmaPort& port = fabric.ports.front();
  const char* kind = port.is_infiniband ? "InfiniBand" : "RDMA";
  const auto why = why_tcp(fabric, environment);
  if (!why) return {"NCCL", wire::Finding::Level::OK, fmt::format("can use {}", kind)};
  return {"NCCL", wire::Finding::Level::WARNING,
          fmt::format("would use TCP beside the {} port {}: {}", kind, port.name, *why)};
}

}  // namespace rlrun::node

#include "objectstore/ucx/ucx_worker.hpp"

#include <rlrun/errors.hpp>

#include <fmt/format.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <vector>

#include "base/os/environment.hpp"
#include "base/os/rdma.hpp"
#include "base/text.hpp"

namespace rlrun::objectstore {
namespace {

/// Returns the value for UCX_NET_DEVICES: `interface` and each active RDMA port.
std::string network_devices(const std::optional<std::string>& interface) {
  std::vector<std::string> devices;
  if (interface) devices.push_back(*interface);
  for (const RdmaPort& port : active_rdma_ports()) devices.push_back(port.name);
  return fmt::format("{}", fmt::join(devices, ","));
}

/// Returns the full name of a TCP setting. From UCX 1.17 on, it needs the transport's prefix.
std::string tcp_setting(const std::string& name) {
  unsigned major = 0;
  unsigned minor = 0;
  unsigned release = 0;
  ucp_get_version(&major, &minor, &release);
  return std::pair(major, minor) < std::pair(1U, 17U) ? name : "TCP_" + name;
}

}  // namespace

void check_ucx(ucs_status_t status, const char* what) {
  if (status != UCS_OK) throw Error(fmt::format("{}: {}", what, ucs_status_string(status)));
}

void UcxWorker::make_context(const std::string& devices, const char* transports, bool is_forced) {
  ucp_config_t* read = nullptr;
  check_ucx(ucp_config_read(nullptr, nullptr, &read), "cannot read UCX's settings");
  const std::unique_ptr<ucp_config_t, decltype(&ucp_config_release)> config(read,
                                                                            ucp_config_release);
  const auto set = [&](const std::string& name, const std::string& value) {
    check_ucx(ucp_config_modify(config.get(), name.c_str(), value.c_str()), "cannot configure UCX");
  };
  if (!variable("UCX_NET_DEVICES")) set("NET_DEVICES", devices);
  if (is_forced || !variable("UCX_TLS")) set("TLS", transports);
  // UCX aborts if two peers have different TCP segment sizes, so the user may not override these
  // settings.
  for (const char* name : {"TX_SEG_SIZE", "RX_SEG_SIZE"}) {
    if (!std::string_view(transports).ends_with("tcp")) set(tcp_setting(name), "256k");
  }

  ucp_params_t features{};
  features.field_mask = UCP_PARAM_FIELD_FEATURES;
  features.features = UCP_FEATURE_AM | UCP_FEATURE_WAKEUP;
  ucp_context_h context = nullptr;
  check_ucx(ucp_init(&features, config.get(), &context), "cannot start UCX");
  context_.reset(context);
}

UcxWorker::UcxWorker(const std::optional<std::string>& interface) {
  // Never use UCX's shared-memory transports: a killed sender would block the receiver's queue
  // forever.
  const char* transports = interface ? "^sm" : "^sm,tcp";
  make_context(network_devices(interface), transports, false);
  // UCX's TCP transport lets anyone who can connect write this process's memory (guarantee A2). So
  // if UCX_TLS has enabled TCP although no `interface` was given, recreate the context without TCP.
  // The first context exposed nothing, since the TCP port opens only when a UCP worker is created.
  if (!interface && devices().find("tcp/") != std::string::npos) {
    make_context(network_devices(interface), transports, true);
  }
  if (devices().empty()) throw Error("cannot start UCX: it can use none of this node's devices");

  ucp_worker_params_t threading{};
  threading.field_mask = UCP_WORKER_PARAM_FIELD_THREAD_MODE;
  threading.thread_mode = UCS_THREAD_MODE_SERIALIZED;
  ucp_worker_h worker = nullptr;
  check_ucx(ucp_worker_create(context_.get(), &threading, &worker), "cannot start UCX's worker");
  worker_.reset(worker);
}

std::string UcxWorker::address() const {
  ucp_address_t* address = nullptr;
  std::size_t size = 0;
  check_ucx(ucp_worker_get_address(get(), &address, &size), "cannot get UCX's address");
  std::string bytes(reinterpret_cast<const char*>(address), size);
  ucp_worker_release_address(get(), address);
  return bytes;
}

std::string UcxWorker::devices() const {
  // UCX has no API that lists the devices in use, so parse its report. That has lines like
  // "#  resource 1 : ... tcp/eth0".
  char* text = nullptr;
  std::size_t size = 0;
  std::FILE* stream = open_memstream(&text, &size);
  if (stream == nullptr) throw std::bad_alloc();
  ucp_context_print_info(context_.get(), stream);
  std::fclose(stream);
  const std::unique_ptr<char, decltype(&std::free)> owner(text, std::free);

  std::vector<std::string> devices;
  for (const std::string& line : split({text, size}, '\n')) {
    if (line.find(" resource ") == std::string::npos || line.ends_with("/memory0")) continue;
    devices.push_back(line.substr(line.rfind(' ') + 1));
  }
  return fmt::format("{}", fmt::join(devices, " "));
}

}  // namespace rlrun::objectstore

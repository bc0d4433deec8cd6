#include "objectstore/ucx/ucx_worker.hpp"

#include <rlrun/errors.hpp>

#include <fmt/format.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <vector>

#include "base/environment.hpp"
#include "base/text.hpp"

namespace rlrun::objectstore {
namespace {

/// `interface`, and each RDMA port as UCX names it.
std::string network_devices(const std::string& interface) {
  std::string devices = interface;
  std::error_code absent;
  for (const auto& card : std::filesystem::directory_iterator("/sys/class/infiniband", absent)) {
    for (const auto& port : std::filesystem::directory_iterator(card.path() / "ports", absent)) {
      devices +=
          fmt::format(",{}:{}", card.path().filename().string(), port.path().filename().string());
    }
  }
  return devices;
}

}  // namespace

void check_ucx(ucs_status_t status, const char* what) {
  if (status != UCS_OK) throw Error(fmt::format("{}: {}", what, ucs_status_string(status)));
}

UcxWorker::UcxWorker(const std::string& interface) {
  ucp_config_t* read = nullptr;
  check_ucx(ucp_config_read(nullptr, nullptr, &read), "cannot read UCX's settings");
  const std::unique_ptr<ucp_config_t, decltype(&ucp_config_release)> config(read,
                                                                            ucp_config_release);
  const auto set = [&](const char* name, const std::string& value) {
    check_ucx(ucp_config_modify(config.get(), name, value.c_str()), "cannot configure UCX");
  };
  if (!variable("UCX_NET_DEVICES")) set("NET_DEVICES", network_devices(interface));
  // Never shared memory: a killed sender blocks the receiver's queue for good.
  if (!variable("UCX_TLS")) set("TLS", "^sm");
  // Peers with different sizes abort, so these are not the user's to choose.
  set("TX_SEG_SIZE", "256k");
  set("RX_SEG_SIZE", "256k");

  ucp_params_t features{};
  features.field_mask = UCP_PARAM_FIELD_FEATURES;
  features.features = UCP_FEATURE_AM | UCP_FEATURE_WAKEUP;
  ucp_context_h context = nullptr;
  check_ucx(ucp_init(&features, config.get(), &context),
            "cannot start UCX (--untrusted-network does without it)");
  context_.reset(context);

  ucp_worker_params_t threading{};
  threading.field_mask = UCP_WORKER_PARAM_FIELD_THREAD_MODE;
  threading.thread_mode = UCS_THREAD_MODE_SERIALIZED;
  ucp_worker_h worker = nullptr;
  check_ucx(ucp_worker_create(context, &threading, &worker), "cannot start UCX's worker");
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
  // UCX has no query for this, only a report with lines like "#  resource 1 : ... tcp/eth0".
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

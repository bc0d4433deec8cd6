// A wrapper of UCX's context and worker, configured for transferring objects between nodes.
#pragma once

#include <ucp/api/ucp.h>

#include <memory>
#include <optional>
#include <string>

namespace rlrun::objectstore {

/// Throws an `Error` with `what` and UCX's text for `status`, unless that is UCS_OK.
void check_ucx(ucs_status_t status, const char* what);

/// An RAII wrapper of a UCX context (`ucp_context_h`) and its worker (`ucp_worker_h`).
class UcxWorker {
 public:
  /// Starts UCX. `interface` is the network interface for TCP. If none is given, TCP is disabled
  /// even if UCX_TLS enables it, and only RDMA is used.
  explicit UcxWorker(const std::optional<std::string>& interface);

  [[nodiscard]] ucp_worker_h get() const { return worker_.get(); }
  [[nodiscard]] std::string address() const;
  /// Returns the transports and devices in use, such as "rc_mlx5/mlx5_0:1 tcp/eth0". UCX picks the
  /// fastest that two nodes share.
  [[nodiscard]] std::string devices() const;

 private:
  /// Creates the UCX context. It uses `transports` if the UCX_TLS environment variable is unset, or
  /// if `is_forced` is true.
  void make_context(const std::string& devices, const char* transports, bool is_forced);

  std::unique_ptr<ucp_context, decltype(&ucp_cleanup)> context_{nullptr, ucp_cleanup};
  std::unique_ptr<ucp_worker, decltype(&ucp_worker_destroy)> worker_{nullptr, ucp_worker_destroy};
};

}  // namespace rlrun::objectstore

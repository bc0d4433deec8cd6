// The messages around a GPU-to-GPU weight transfer, on the trainer's side. Both back ends use them.
#pragma once

#include <rlrun/rl/weights.hpp>

#include <set>

namespace rlrun::rl {

class Deliveries {
 public:
  /// `limit` is the timeout for the engines' receipts.
  explicit Deliveries(Duration limit);

  /// Returns the fields that all messages about a new transfer of `weights` share.
  [[nodiscard]] detail::Delivery begin(const Weights& weights) const;
  /// Tells an inference engine how to receive the weights that it requested in `order`. Returns
  /// false if that engine is gone.
  static bool notify(const detail::Order& order, const detail::Delivery& delivery);
  /// Returns whether a vLLM server has the trainer's NCCL version. The first mismatch is logged.
  bool shares_nccl(const detail::Order& server, int own_version);
  /// Logs why a vLLM server does not get this step's broadcast.
  static void report_miss(const detail::Order& server, const std::string& cause);
  /// Returns those of the engines in `awaited` that confirm in time that they have all weights.
  [[nodiscard]] std::vector<std::uint64_t> await_receipts(const detail::Delivery& delivery,
                                                          std::set<std::uint64_t> awaited) const;

 private:
  Duration limit_;
  Channel<detail::Receipt> receipts_;
  bool has_reported_version_ = false;
};

}  // namespace rlrun::rl

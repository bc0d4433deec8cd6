#include "rl/weight_sync/deliveries.hpp"

#include <fmt/format.h>

#include "base/clock.hpp"
#include "base/ids.hpp"
#include "base/log.hpp"

namespace rlrun::rl {
namespace {

constexpr std::size_t kMaxReceipts = 65536;
/// The timeout for notifying an inference engine that new weights are coming. It is short, because
/// a notification blocks only if the engine is unresponsive and its message queue is full.
constexpr std::chrono::seconds kNoticeLimit{1};

}  // namespace

Deliveries::Deliveries(Duration limit)
    : limit_(limit), receipts_(channel<detail::Receipt>({"engines' receipts", kMaxReceipts})) {}

detail::Delivery Deliveries::begin(const Weights& weights) const {
  return {random_number(), weights.version, weights.lineage, weights.bf16, receipts_};
}

bool Deliveries::notify(const detail::Order& order, const detail::Delivery& delivery) {
  try {
    order.inbox.send(delivery, kNoticeLimit);
    return true;
  } catch (const Error&) {
    return false;
  }
}

bool Deliveries::shares_nccl(const detail::Order& server, int own_version) {
  if (server.nccl_version == own_version) return true;
  if (std::exchange(has_reported_version_, true)) return false;
  report(
      fmt::format("weights go to inference/{} through files: it has NCCL {}, and the trainer has "
                  "{}; set VLLM_NCCL_SO_PATH to a copy of the trainer's libnccl.so.2 on its node",
                  server.rank, server.nccl_version, own_version));
  return false;
}

void Deliveries::report_miss(const detail::Order& server, const std::string& cause) {
  report(
      fmt::format("this step's weights go to inference/{} through files: {}", server.rank, cause));
}

std::vector<std::uint64_t> Deliveries::await_receipts(const detail::Delivery& delivery,
                                                      std::set<std::uint64_t> awaited) const {
  std::vector<std::uint64_t> delivered;
  try {
    for (const TimePoint deadline = deadline_after(limit_); !awaited.empty();) {
      const auto receipt = receipts_.receive(std::max(deadline - steady_now(), Duration::zero()));
      if (!receipt) break;
      if (receipt->delivery != delivery.id) continue;
      awaited.erase(receipt->engine);
      if (receipt->whole) delivered.push_back(receipt->engine);
    }
  } catch (const Timeout&) {
    report("an engine did not confirm its weights in time, and will fetch them itself");
  }
  return delivered;
}

}  // namespace rlrun::rl

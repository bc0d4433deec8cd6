#include "rl/torch/trainer/sender.hpp"

#include "base/clock.hpp"
#include "base/ids.hpp"
#include "base/log.hpp"
#include "rl/torch/model/buckets.hpp"
#include "rl/torch/model/llama.hpp"

namespace rlrun::rl {
namespace {

constexpr std::size_t kMaxReceipts = 65536;
/// The timeout for notifying an inference engine that new weights are coming. It is short, because
/// a notification blocks only if the engine is unresponsive and its message queue is full.
constexpr std::chrono::seconds kNoticeLimit{1};

}  // namespace

Sender::Sender(Gpu& gpu, LlamaShape shape, const BroadcastConfig& broadcast)
    : gpu_(gpu),
      shape_(std::move(shape)),
      uses_nccl_(broadcast.type == Carrier::nccl),
      limit_(from_seconds(broadcast.timeout)),
      receipts_(channel<detail::Receipt>({"engines' receipts", kMaxReceipts})) {}

std::vector<std::uint64_t> Sender::deliver(const Weights& weights, const at::Tensor& policy,
                                           const std::string& shared_handle,
                                           std::vector<detail::Order> orders) {
  gpu_.synchronize();
  std::ranges::sort(orders, {}, &detail::Order::engine);
  const detail::Delivery delivery{random_number(), weights.version, weights.lineage, weights.bf16,
                                  receipts_};
  detail::Delivery shared = delivery;
  shared.shared_memory = shared_handle;

  std::set<std::uint64_t> awaited;
  std::vector<detail::Order> members;
  // Track the GPUs already in use, because an NCCL communicator allows only one rank per GPU.
  std::set<std::string> taken{gpu_.identity()};
  for (const detail::Order& order : orders) {
    if (order.server_ranks > 0) {
      if (can_push_to(order) && push(order, delivery, policy)) awaited.insert(order.engine);
    } else if (order.gpu == gpu_.identity()) {
      if (!shared_handle.empty() && notify(order, shared)) awaited.insert(order.engine);
    } else if (uses_nccl_ && taken.insert(order.gpu).second) {
      members.push_back(order);
    }
  }
  if (!members.empty()) awaited.merge(broadcast(members, delivery, policy));

  std::vector<std::uint64_t> delivered;
  try {
    for (const TimePoint deadline = deadline_after(limit_); !awaited.empty();) {
      const auto receipt = *receipts_.receive(std::max(deadline - steady_now(), Duration::zero()));
      if (receipt.delivery != delivery.id) continue;
      awaited.erase(receipt.engine);
      if (receipt.whole) delivered.push_back(receipt.engine);
    }
  } catch (const Timeout&) {
    report("an engine did not confirm its weights in time, and will read them in the store");
  }
  return delivered;
}

bool Sender::notify(const detail::Order& order, const detail::Delivery& delivery) {
  try {
    order.inbox.send(delivery, kNoticeLimit);
    return true;
  } catch (const Error&) {
    return false;
  }
}

bool Sender::can_push_to(const detail::Order& server) {
  if (server.nccl_version == gpu_.nccl_version()) return true;
  if (std::exchange(has_reported_version_, true)) return false;
  report("weights go to inference/" + std::to_string(server.rank) + " through files: it has NCCL " +
         std::to_string(server.nccl_version) + ", and the trainer has " +
         std::to_string(gpu_.nccl_version()) +
         "; set VLLM_NCCL_SO_PATH to a copy of the trainer's libnccl.so.2 on its node");
  return false;
}

bool Sender::push(const detail::Order& server, detail::Delivery delivery,
                  const at::Tensor& policy) {
  ServerLink& link = servers_[server.rank];
  try {
    if (link.engine != server.engine) link = {server.engine, gpu_.new_communicator_id()};
    delivery.communicator = link.id;
    delivery.rank = 1;
    delivery.size = server.server_ranks + 1;
    if (!notify(server, delivery)) throw Error("its proxy is gone");
    if (!link.communicator) {
      link.communicator = gpu_.join(link.id, 0, delivery.size, limit_);
      // vLLM's ranks run an all-reduce as soon as they join a communicator, so take part in it.
      link.communicator->all_reduce(span_of(policy.new_zeros({1}, at::kFloat)));
    }
    for (const at::Tensor& parameter : split_parameters(shape_, policy))
      link.communicator->broadcast_at_once(span_of(parameter));
    return true;
  } catch (const Error& error) {
    link = {};
    report("this step's weights go to inference/" + std::to_string(server.rank) +
           " through files: " + error.what());
    return false;
  }
}

std::set<std::uint64_t> Sender::broadcast(const std::vector<detail::Order>& members,
                                          detail::Delivery delivery, const at::Tensor& policy) {
  try {
    if (!std::ranges::equal(members, members_, {}, &detail::Order::engine)) communicator_.reset();
    if (!communicator_) communicator_id_ = gpu_.new_communicator_id();
    delivery.communicator = communicator_id_;
    delivery.size = static_cast<int>(members.size()) + 1;
    members_.clear();
    for (const detail::Order& member : members) {
      members_.push_back(member.engine);
      ++delivery.rank;
      if (!notify(member, delivery)) throw Error("an engine is gone");
    }
    if (!communicator_) communicator_ = gpu_.join(communicator_id_, 0, delivery.size, limit_);
    communicator_->broadcast(span_of(policy));
    return {members_.begin(), members_.end()};
  } catch (const Error& error) {
    communicator_.reset();
    report(std::string("this step's weights go through the store: ") + error.what());
    return {};
  }
}

}  // namespace rlrun::rl

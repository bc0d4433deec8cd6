#include "rl/torch/trainer/sender.hpp"

#include "base/clock.hpp"
#include "base/log.hpp"
#include "rl/torch/model/buckets.hpp"
#include "rl/torch/model/llama.hpp"

namespace rlrun::rl {
namespace {

/// Returns the name, dtype and shape of each of the policy's parameters, as vLLM needs them.
std::vector<detail::TensorInfo> tensors_of(const LlamaShape& shape, bool bf16) {
  std::vector<detail::TensorInfo> tensors;
  for (const Parameter& parameter : llama_parameters(shape))
    tensors.push_back({parameter.name, bf16 ? "bfloat16" : "float32", parameter.shape});
  return tensors;
}

}  // namespace

Sender::Sender(Gpu& gpu, LlamaShape shape, const BroadcastConfig& broadcast)
    : gpu_(gpu),
      shape_(std::move(shape)),
      uses_nccl_(broadcast.type == Carrier::nccl),
      limit_(from_seconds(broadcast.timeout)) {}

std::vector<std::uint64_t> Sender::deliver(const Weights& weights, const at::Tensor& policy,
                                           const std::string& shared_handle,
                                           std::vector<detail::Order> orders) {
  gpu_.synchronize();
  std::ranges::sort(orders, {}, &detail::Order::engine);
  const detail::Delivery delivery = deliveries_.begin(weights);
  detail::Delivery shared = delivery;
  shared.shared_memory = shared_handle;

  std::set<std::uint64_t> awaited;
  std::vector<detail::Order> members;
  // Track the GPUs already in use, because an NCCL communicator allows only one rank per GPU.
  std::set<std::string> taken{gpu_.identity()};
  for (const detail::Order& order : orders) {
    if (order.server_ranks > 0) {
      if (deliveries_.shares_nccl(order, gpu_.nccl_version()) && push(order, delivery, policy))
        awaited.insert(order.engine);
    } else if (order.gpu == gpu_.identity()) {
      if (!shared_handle.empty() && Deliveries::notify(order, shared)) awaited.insert(order.engine);
    } else if (uses_nccl_ && taken.insert(order.gpu).second) {
      members.push_back(order);
    }
  }
  if (!members.empty()) awaited.merge(broadcast(members, delivery, policy));
  return deliveries_.await_receipts(delivery, std::move(awaited));
}

bool Sender::push(const detail::Order& server, detail::Delivery delivery,
                  const at::Tensor& policy) {
  ServerLink& link = servers_[server.rank];
  try {
    if (link.engine != server.engine) link = {server.engine, gpu_.new_communicator_id()};
    delivery.communicator = link.id;
    delivery.rank = 1;
    delivery.size = server.server_ranks + 1;
    delivery.buckets = {tensors_of(shape_, delivery.bf16)};
    if (!Deliveries::notify(server, delivery)) throw Error("its proxy is gone");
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
    Deliveries::report_miss(server, error.what());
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
      if (!Deliveries::notify(member, delivery)) throw Error("an engine is gone");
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

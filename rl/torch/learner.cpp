#include "rl/torch/learner.hpp"

#include <ATen/TensorOperators.h>
#include <c10/core/GradMode.h>

#include <cmath>
#include <cstring>

#include "base/text.hpp"

namespace rlrun::rl {
namespace {

constexpr double kEpsilon = 1e-8;

}  // namespace

Learner::Learner(const at::Tensor& weights) : state_(weights.new_zeros({3, weights.size(0)})) {
  weights_ = state_[0].copy_(weights.detach()).detach().requires_grad_();
}

double Learner::descend(const at::Tensor& loss, const Update& update) {
  loss.backward();
  const c10::NoGradGuard no_gradients;
  const at::Tensor gradient = std::exchange(weights_.mutable_grad(), {});
  const auto norm = gradient.norm().item<double>();
  if (!std::isfinite(loss.item<double>())) return NAN;
  if (!std::isfinite(norm)) return norm;
  if (norm > update.max_norm) gradient.mul_(update.max_norm / (norm + 1e-6));

  ++updates_;
  const at::Tensor mean = state_[1].lerp_(gradient, 1 - update.beta1);
  const at::Tensor square = state_[2].lerp_(gradient.square(), 1 - update.beta2);
  const at::Tensor scale = (square / (1 - std::pow(update.beta2, updates_))).sqrt() + kEpsilon;
  weights_.addcdiv_(mean, scale, -update.lr / (1 - std::pow(update.beta1, updates_)));
  return norm;
}

std::span<std::byte> Learner::state_bytes() const {
  return {static_cast<std::byte*>(state_.data_ptr()), state_.nbytes()};
}

Ref<Buffer> Learner::publish() const {
  MutableBuffer buffer = allocate(weights_.nbytes());
  copy_bytes(state_bytes().first(weights_.nbytes()), buffer.bytes());
  return std::move(buffer).seal();
}

Ref<Buffer> Learner::save() const {
  MutableBuffer buffer = allocate(sizeof updates_ + state_.nbytes());
  std::memcpy(buffer.bytes().data(), &updates_, sizeof updates_);
  copy_bytes(state_bytes(), buffer.bytes().subspan(sizeof updates_));
  return std::move(buffer).seal();
}

void Learner::load(const Buffer& saved) {
  if (saved.bytes().size() != sizeof updates_ + state_.nbytes()) {
    throw Error("this state was saved for a model of another size");
  }
  std::memcpy(&updates_, saved.bytes().data(), sizeof updates_);
  copy_bytes(saved.bytes().subspan(sizeof updates_), state_bytes());
}

}  // namespace rlrun::rl

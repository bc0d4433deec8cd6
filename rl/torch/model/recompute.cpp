#include "rl/torch/model/recompute.hpp"

#include <torch/csrc/autograd/custom_function.h>

namespace rlrun::rl {
namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

struct HeldFunction : torch::CustomClassHolder {
  std::function<at::Tensor(const at::Tensor&)> run;
};

struct Recompute : torch::autograd::Function<Recompute> {
  static at::Tensor forward(AutogradContext* context, const at::Tensor& input,
                            const c10::intrusive_ptr<HeldFunction>& function) {
    context->save_for_backward({input});
    context->saved_data["function"] = c10::IValue::make_capsule(function);
    return function->run(input);
  }

  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    const auto function = c10::static_intrusive_pointer_cast<HeldFunction>(
        context->saved_data["function"].toCapsule());
    const at::Tensor input = context->get_saved_variables().front().detach().requires_grad_();
    const c10::AutoGradMode with_gradients(true);
    function->run(input).backward(gradients.front());
    return {input.grad(), {}};
  }
};

}  // namespace

at::Tensor recomputed(std::function<at::Tensor(const at::Tensor&)> function,
                      const at::Tensor& input) {
  if (!input.requires_grad()) return function(input);
  const auto held = c10::make_intrusive<HeldFunction>();
  held->run = std::move(function);
  return Recompute::apply(input, held);
}

}  // namespace rlrun::rl

// How well the policy's most likely answers do on held-out prompts.
#pragma once

#include <rlrun/rl/trainer.hpp>

#include <functional>

#include "rl/run_folder.hpp"

namespace rlrun::rl {

using Judge = std::function<Ref<std::vector<double>>(const Samples&)>;

/// The mean reward, by `ExactMatch` if there is no `judge`. An answer that cannot be judged is left
/// out, and `folder` is told. A judge has `limit` for each. With a `session`, a request to stop
/// makes it throw `Cancelled`.
double evaluate(const std::vector<Prompt>& prompts, const Group<Trainer>& trainers,
                const Judge& judge, const RunFolder& folder, Duration limit,
                const Session* session);

}  // namespace rlrun::rl

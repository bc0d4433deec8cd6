#include "rl/orchestrator/evaluator.hpp"

#include <rlrun/rl/reward.hpp>

#include <fmt/format.h>

namespace rlrun::rl {

bool Evaluator::needs_only_greedy_answers(const SourceConfig& set) const {
  return set.held_out_of == 0U && set.sampling.temperature == 0 && !set.is_played_in_python() &&
         set.sampling.max_tokens == run_.config.sampling.max_tokens && (judge_ || !recipe_);
}

Evaluation::Start Evaluator::judging(std::vector<Episode> answers) const {
  return [this, answers = std::move(answers)](const Prompt& prompt) {
    const Samples samples{prompt, {answers.at(prompt.index)}};
    const Episode& episode = samples.episodes.front();
    if (episode.policy_tokens() == 0) {
      throw Evaluation::Failed(
          fmt::format("the prompt alone fills the {} tokens of seq_len", max_length_));
    }
    if (judge_) return judge_(samples);
    return Work{put(samples), put(std::vector{ExactMatch::score(prompt, episode)})};
  };
}

Evaluator::Due Evaluator::due_at(long step, bool takes_all, const Policy& policy) const {
  Due due;
  for (const std::size_t source : Evaluation::sets_of(run_.config, run_.data)) {
    const SourceConfig set = run_.config.source(source);
    if (!takes_all && step % set.interval != 0) continue;
    if (!due.evaluation) due.evaluation = std::make_unique<Evaluation>(run_, step);
    if (needs_only_greedy_answers(set)) {
      const std::span prompts = run_.data.evaluated(run_.config, source);
      due.evaluation->add(source, judging(policy.answer({prompts.begin(), prompts.end()})));
      continue;
    }
    if (!recipe_) {
      throw Error(
          fmt::format("the evaluation of '{}' samples episodes, so this program must give "
                      "Run::evaluate_with a recipe",
                      set.task.name));
    }
    due.is_sampled = true;
    due.evaluation->add(source, [this, weights = policy.publish()](const Prompt& prompt) {
      return recipe_(prompt, weights);
    });
  }
  return due;
}

Metrics Evaluator::supervised_loss(const Group<Trainer>& trainers) {
  if (encoded_.groups.empty()) {
    encoded_ = examples_.batch_of(run_.data.held_out, encoding_metrics_, "eval_");
  }
  Metrics metrics = encoding_metrics_;
  metrics["eval_loss"] = get(trainers.call_all<&Trainer::loss>(encoded_)).front();
  return metrics;
}

}  // namespace rlrun::rl

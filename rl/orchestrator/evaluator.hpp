#pragma once

#include <rlrun/group.hpp>
#include <rlrun/rl/trainer.hpp>

#include "rl/data/examples.hpp"
#include "rl/evaluation/evaluation.hpp"

namespace rlrun::rl {

/// Decides which evaluations are due after a step of a run, and how their episodes are made.
class Evaluator {
 public:
  /// A function that starts the reward calls for episodes that exist already.
  using Judge = std::function<Work(const Samples&)>;
  /// The ways to get at the weights after the step.
  struct Policy {
    /// Returns a greedy completion of each prompt, as one batch.
    std::function<std::vector<Episode>(const std::vector<Prompt>&)> answer;
    std::function<Weights()> publish;
  };
  /// An evaluation that has not finished.
  struct Due {
    std::unique_ptr<Evaluation> evaluation{};
    bool is_sampled = false;  ///< Whether rollout actors have yet to make some of its episodes.
  };

  /// `max_length` is the most tokens of an episode. `examples` must outlive this object.
  Evaluator(const Evaluation::Context& run, std::int64_t max_length, Examples& examples)
      : run_(run), max_length_(max_length), examples_(examples) {}

  /// Sets the function that scores greedy completions. By default they are scored by exact match.
  void set_judge(Judge judge) { judge_ = std::move(judge); }
  void set_recipe(EvaluationRecipe recipe) { recipe_ = std::move(recipe); }

  /// Returns the evaluation of the sets whose interval divides `step`, or of all if `takes_all`.
  [[nodiscard]] Due due_at(long step, bool takes_all, const Policy& policy) const;
  /// Returns an SFT run's loss on its held-out examples.
  [[nodiscard]] Metrics supervised_loss(const Group<Trainer>& trainers);

 private:
  [[nodiscard]] bool needs_only_greedy_answers(const SourceConfig& set) const;
  [[nodiscard]] Evaluation::Start judging(std::vector<Episode> answers) const;

  Evaluation::Context run_;
  std::int64_t max_length_;
  Examples& examples_;
  Judge judge_;
  EvaluationRecipe recipe_;
  /// The tokenized evaluation set of a supervised run, cached so that it is tokenized only once.
  Batch encoded_;
  Metrics encoding_metrics_;
};

}  // namespace rlrun::rl

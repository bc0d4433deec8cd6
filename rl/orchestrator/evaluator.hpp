#pragma once

#include <rlrun/group.hpp>
#include <rlrun/rl/trainer.hpp>
#include <rlrun/session.hpp>

#include <functional>

#include "rl/data/examples.hpp"
#include "rl/data/prompts.hpp"
#include "rl/tracking/run_folder.hpp"

namespace rlrun::rl {

using Judge = std::function<Ref<std::vector<double>>(const Samples&)>;
/// A function that returns a greedy completion of each prompt, with the trainers' current weights.
using GreedyAnswers = std::function<std::vector<Episode>(const std::vector<Prompt>&)>;

/// The evaluation of a run on its held-out prompts: the reward of greedy completions,
/// or in a supervised run their loss.
class Evaluator {
 public:
  /// The settings of the evaluation.
  struct Options {
    bool is_supervised = false;
    double reward_deadline = 0;   ///< The time limit for one call to a reward actor, in seconds.
    std::int64_t max_length = 0;  ///< The maximum number of tokens in an episode.
    std::filesystem::path verifier_log{};
  };

  /// The arguments passed by reference must outlive this object. Prompts whose evaluation fails are
  /// recorded in the event log of `folder`.
  Evaluator(Options options, const Session& session, const RunFolder& folder,
            const PromptSets& data, Examples& examples)
      : options_(std::move(options)),
        session_(session),
        folder_(folder),
        data_(data),
        examples_(examples) {}

  /// Sets the function that scores completions. By default they are scored by exact match.
  void set_judge(Judge judge) { judge_ = std::move(judge); }

  /// Runs the evaluation and returns its metrics. If `may_be_stopped` is true, a request to stop
  /// the run cancels the evaluation, and the result then has no reward metrics.
  [[nodiscard]] Metrics evaluate(const Group<Trainer>& trainers, const GreedyAnswers& answer,
                                 bool may_be_stopped);

 private:
  /// Generates and scores a completion for each held-out prompt, and returns the reward metrics. A
  /// prompt whose generation or scoring fails gets min(0, the lowest reward among the other
  /// prompts) as its reward (guarantee R9).
  [[nodiscard]] Metrics score(const GreedyAnswers& answer, bool may_be_stopped) const;
  [[nodiscard]] Metrics supervised_loss(const Group<Trainer>& trainers);

  Options options_;
  const Session& session_;
  const RunFolder& folder_;
  const PromptSets& data_;
  Examples& examples_;
  Judge judge_;
  /// The tokenized evaluation set of a supervised run, cached so that it is tokenized only once.
  Batch encoded_;
  Metrics encoding_metrics_;
};

}  // namespace rlrun::rl

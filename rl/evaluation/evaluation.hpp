// `Evaluation` samples and scores evaluation sets with one version of the weights.
//
// Guarantee R9: a set's figures cover all its prompts. One that fails counts with the lower of 0
// and the set's lowest reward, and the number of those is a figure too.
#pragma once

#include <rlrun/rl/sampling.hpp>
#include <rlrun/session.hpp>

#include "rl/data/prompts.hpp"
#include "rl/tracking/run_folder.hpp"

namespace rlrun::rl {

class Evaluation {
 public:
  /// What an evaluation uses of its run. All of it must outlive the evaluation.
  struct Context {
    const Config& config;
    const Session& session;
    const RunFolder& folder;
    const PromptSets& data;
    const std::filesystem::path& verifier_log;
  };
  /// A function that starts one prompt's calls. It may throw `Failed` for that prompt.
  using Start = std::function<Work(const Prompt&)>;
  struct Failed : Error {
    using Error::Error;
  };

  Evaluation(const Context& run, long step) : run_(run), step_(step) {}
  Evaluation(const Evaluation&) = delete;
  ~Evaluation();

  /// Adds the set `source`, whose calls `start` or `finish` makes.
  void add(std::size_t source, Start start);
  /// Makes the calls of the sets that have not begun.
  void start();
  /// Waits for all sets, writes their episodes to the batch log, and returns their figures. If
  /// `may_be_stopped` is true, a request to stop the run cancels it, and there are no figures.
  Metrics finish(bool may_be_stopped);

  /// Returns the sources that have prompts to evaluate. The first gives `eval_accuracy`.
  static std::vector<std::size_t> sets_of(const Config& config, const PromptSets& data);

 private:
  struct Set {
    std::size_t source;
    Start start;
    std::vector<Work> pending{};
    std::vector<std::string> faults{};
  };

  void cancel_all() const;
  /// Waits for the set's groups, and notes the faults of those that fail.
  std::vector<Experience> gather(Set& set) const;
  [[nodiscard]] Metrics figures_of(const Set& set, const std::vector<Experience>& groups) const;

  Context run_;
  long step_;
  std::vector<Set> sets_;
};

}  // namespace rlrun::rl

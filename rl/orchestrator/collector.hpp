// `Collector` implements `Sampling`: it starts a step's rollouts, and gathers them into a batch.
//
// It works in rounds: it starts rollouts for as many prompts as the batch lacks, waits for all of
// them, and only then starts replacements for the dropped prompts. So which prompts a step gets
// never depends on the order in which results arrive (guarantee R4). With oversampling it
// does: the step takes the first prompts to finish, and carries the others into the next step.
#pragma once

#include <rlrun/rl/sampling.hpp>

#include <deque>

#include "rl/algorithms/group_filter.hpp"
#include "rl/data/prompt_loader.hpp"
#include "rl/orchestrator/batch_figures.hpp"
#include "rl/orchestrator/jobs.hpp"
#include "rl/orchestrator/replay.hpp"
#include "rl/python/python_process.hpp"
#include "rl/tracking/run_folder.hpp"
#include "rl/tracking/step_record.hpp"

namespace rlrun::rl {

class Collector {
 public:
  /// References to the training run's configuration and shared state that the collector uses.
  struct Context {
    const Config& config;
    const Session& session;
    const RunFolder& folder;
    PromptLoader& loader;
    StepRecord& record;
    const long& lineage;
    const std::filesystem::path& verifier_log;
    PythonProcess& python;  ///< The process of the user's advantage function.
    /// For each environment, how many of its latest prompts have all failed.
    std::map<std::size_t, std::size_t>& faults_in_a_row;
    Replay& replay;
    Surplus& surplus;
    long trained;  ///< The number of steps that were complete when this one began.
    std::function<void()> on_collected;
  };

  Collector(const Context& run, long step, Recipe recipe);
  Collector(const Collector&) = delete;
  ~Collector();

  Batch collect();

 private:
  void start(std::size_t count);
  /// Starts prompts in the place of dropped ones. Their calls go ahead of later steps'.
  void replace(std::size_t count);
  /// Settles the first job. Returns false if the run is asked to stop first.
  bool settle_first(Batch& batch);
  /// Waits until one prompt's episodes have been generated and scored. Then either adds the
  /// episodes to `batch`, drops the prompt, or retries the prompt.
  void settle(Job& job, Batch& batch);
  /// Takes the step's prompts and groups from the batch log, if that has them.
  bool replay();
  /// These two fill `batch` with new groups. They return false if the run is asked to stop first.
  bool sample_in_rounds(Batch& batch);
  bool oversample(Batch& batch);
  /// Throws if every prompt so far has failed, once many have or if `is_last_try`.
  void require_hope(bool is_last_try) const;
  void give_all_advantages(Batch& batch) const;
  /// `scores` has each group's rewards as they were before their shaping.
  void log(Batch& batch, std::vector<std::vector<double>> scores, const Metrics& figures);
  void drop(const Job& job, const Drop& why);
  [[nodiscard]] Metrics figures_of(const Batch& batch) const;

  Context run_;
  long lineage_;
  long step_;
  Recipe recipe_;
  std::size_t wanted_;
  std::deque<Job> jobs_;
  std::optional<LoggedBatch> replayed_;
  long started_ = 0;
  std::int64_t extra_ = 0;  ///< The jobs that this step has started beyond its need.
  bool is_collected_ = false;
  /// The indices of the prompts that are in the batch or dropped. `collect` clears the list on
  /// success. Any that remain go back to the loader when this object is destroyed.
  std::vector<long> taken_;
  std::map<std::string, std::size_t> dropped_;
  BatchFigures figures_{run_.config};
  BatchFile log_{run_.config, step_ + 1};
  TimePoint start_ = steady_now();
  std::size_t faults_ = 0;
  std::string first_fault_;
};

}  // namespace rlrun::rl

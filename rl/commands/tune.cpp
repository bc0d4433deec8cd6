#include <rlrun/rlrun.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <thread>

#include "base/log.hpp"
#include "base/os/files.hpp"
#include "base/process/child.hpp"
#include "base/text.hpp"
#include "rl/backends/torch_library.hpp"
#include "rl/checkpoint/resumption.hpp"
#include "rl/commands/commands.hpp"
#include "rl/common/progress.hpp"
#include "rl/config/role_placement.hpp"
#include "rl/data/prompts.hpp"
#include "rl/evaluation/evaluation.hpp"
#include "rl/search/plan.hpp"
#include "rl/search/search_inputs.hpp"
#include "rl/search/search_state_file.hpp"
#include "rl/search/trial.hpp"
#include "rl/tracking/provenance.hpp"
#include "rl/tracking/run_folder.hpp"

namespace rlrun::rl {
namespace {

/// Returns how many trials fit on the cluster at once if each needs the resources of `demands`. The
/// result is at least 1.
std::size_t room_for(const RoleDemands& demands) {
  Resources need;
  for (const Resources& bundle : bundles_for(demands))
    need = {need.cpus + bundle.cpus, need.gpus + bundle.gpus};
  Resources all;
  for (const Node& node : nodes())
    all = {all.cpus + node.resources.cpus, all.gpus + node.resources.gpus};
  const double room =
      std::min(all.cpus / need.cpus, need.gpus > 0 ? all.gpus / need.gpus : all.cpus);
  return static_cast<std::size_t>(std::max(room, 1.0));
}

/// Returns `search_state` with the results that an earlier run of the search saved in `file`.
/// Throws if `file` belongs to a different search.
SearchState resumed(SearchState search_state, const std::filesystem::path& file) {
  if (!exists(file)) return search_state;
  const SearchState was = read_search_state(file);
  const auto rule = [](const SearchState& each) {
    return std::tie(each.metric, each.maximize, each.rungs, each.divisor);
  };
  if (rule(was) != rule(search_state) ||
      std::ranges::mismatch(was.trials, search_state.trials).in1 != was.trials.end()) {
    throw Error(
        fmt::format("{} is of a search with other ranges, rungs or another metric. Change "
                    "them back, or start anew with another output_dir",
                    file.string()));
  }
  search_state.results = was.results;
  return search_state;
}

/// Returns whether a run has the prompts that `metric`, a figure of its evaluations, comes from.
bool has_prompts_for(const std::string& metric, const Config& config) {
  const PromptSets data = load_prompts(DataSettings::of(config));
  if (!data.held_out.empty()) return true;
  return metric != "eval_loss" && !Evaluation::sets_of(config, data).empty();
}

std::string outcome_of(const Result& result, const std::string& metric) {
  if (!result.value) return "failed";
  return fmt::format("{} {:.4g} at step {}{}", metric, *result.value, result.step,
                     result.is_last ? "" : ", stopped");
}

/// The driver of a hyperparameter search, which runs each trial as a supervised service.
class Tuner {
 public:
  Tuner(const Session& session, const Plan& plan) : session_(session), plan_(plan) {
    const std::filesystem::path file = folder_.path() / "search.json";
    search_state_ = resumed(plan.blank_search_state(), file);
    for (long trial = 0; trial < std::ssize(search_state_.trials); ++trial) {
      if (!search_state_.is_over(trial)) waiting_.push_back(trial);
    }
    check_unchanged();
    inputs_.check(plan.base.config, {}, has_begun());
    write_search_state(file, search_state_);
    write_provenance(folder_.path(), plan.base.toml, libtorch_version());
    session.log_to(folder_.path() / "logs");
    session.show_run(folder_.path());
    scheduler_ = spawn<TrialScheduler>({.name = TrialScheduler::kName,
                                        .on = self().node,
                                        .supervisor = supervise({.max_restarts = 10}),
                                        .retry = true},
                                       file);
  }

  /// Runs the remaining trials. Returns false if a stop request came first.
  bool run() {
    const std::size_t most = plan_.search.concurrency > 0
                                 ? plan_.search.concurrency
                                 : room_for(RoleDemands::of(plan_.base.config));
    while (!session_.stop_requested()) {
      for (; running_.size() < most && !waiting_.empty(); waiting_.pop_front())
        start(waiting_.front());
      if (running_.empty()) return true;
      std::vector<Ref<void>> ends;
      ends.reserve(running_.size());
      for (const auto& [trial, each] : running_) ends.push_back(each.end);
      for (const Ref<void>& end : wait(ends, 1, std::chrono::milliseconds(200)).ready) {
        const auto ended =
            std::ranges::find(running_, end, [](const auto& each) { return each.second.end; });
        conclude(ended->first, end);
        running_.erase(ended);
      }
    }
    // Stop the trials in parallel: each gets SIGTERM, and time to checkpoint.
    std::vector<std::jthread> killers;
    killers.reserve(running_.size());
    for (const auto& [trial, each] : running_)
      killers.emplace_back([service = each.service] { service.kill(); });
    return false;
  }

  void show_ranking() const {
    const std::vector<Result> ranking = search_state_.ranking();
    for (std::size_t place = 0; place < ranking.size(); ++place) {
      const Result& result = ranking[place];
      Progress::say(fmt::format("{:>3}. trial {:<4} {:<42} {}", place + 1, result.trial,
                                outcome_of(result, search_state_.metric),
                                describe(search_state_.trials[result.trial])));
    }
    if (!ranking.front().value) {
      throw Error(fmt::format("every trial has failed; see {}",
                              (folder_.path() / "events.jsonl").string()));
    }
    const std::filesystem::path& output = plan_.base.config.output_dir;
    replace_file(
        output / "best.toml",
        plan_.settings_of(search_state_.trials[ranking.front().trial], output / "best").toml);
    Progress::say(fmt::format(
        "The best settings are in {}, and that trial is in {}", (output / "best.toml").string(),
        (output / "trials" / std::to_string(ranking.front().trial)).string()));
  }

 private:
  struct Started {
    Service service;
    Ref<void> end;
  };

  [[nodiscard]] std::filesystem::path folder_of(long trial) const {
    return folder_.path() / "trials" / std::to_string(trial);
  }

  [[nodiscard]] bool has_begun() const {
    return std::ranges::any_of(files_matching(folder_.path() / "trials", "*"),
                               [](const auto& trial) { return exists(trial / "checkpoints"); });
  }

  /// Throws if the settings have changed since earlier trials ran, because those trials could then
  /// not be compared with later ones.
  void check_unchanged() const {
    if (search_state_.results.empty()) return;
    const long trial = search_state_.results.front().trial;
    const std::filesystem::path file = folder_of(trial) / "trial.toml";
    if (!exists(file)) return;
    RawConfig earlier({file}, plan_.kind);
    plan_.share_date(earlier.settings);
    Manifest was;
    was.settings = read_config(earlier).values;
    check_resumable(was, plan_.settings_of(search_state_.trials[trial], folder_.path()), {}, {});
  }

  void start(long trial) {
    const ResolvedConfig own = plan_.settings_of(search_state_.trials[trial], folder_of(trial));
    inputs_.check(own.config, search_state_.trials[trial], true);
    make_folders(folder_of(trial));
    const std::filesystem::path settings = folder_of(trial) / "trial.toml";
    replace_file(settings, own.toml);
    std::vector<std::string> command = plan_.search.command;
    if (command.empty()) command = {own_executable(), name_of(plan_.kind)};
    command.push_back(settings);
    const Supervisor supervisor =
        supervise({.max_restarts = static_cast<int>(plan_.search.max_restarts),
                   .within = std::chrono::hours(24)});
    // Run the trial's driver on this node, so that no other node needs access to the output folder.
    const Service service = serve({.name = fmt::format("trial{}", trial),
                                   .on = self().node,
                                   .supervisor = supervisor,
                                   .env = {{Trial::kVariable, std::to_string(trial)}}},
                                  {.command = command, .stop_grace = std::chrono::minutes(5)});
    running_[trial] = {service, service.finished()};
    folder_.announce("trial", fmt::format("trial {} starts, with {}", trial,
                                          describe(search_state_.trials[trial])));
  }

  void conclude(long trial, const Ref<void>& end) {
    try {
      end.get();
    } catch (const Error& error) {
      folder_.announce("failure", fmt::format("trial {} has failed: {}", trial, error.what()));
    }
    if (session_.stop_requested()) return;
    // Report the end of the trial's process to the trial scheduler as a crash. The scheduler
    // ignores the report if it already has the trial's final result.
    scheduler_.call<&TrialScheduler::add_crash>(trial).get();
    search_state_ = scheduler_.call<&TrialScheduler::search_state>().get();
    folder_.announce(
        "trial", fmt::format("trial {}: {}", trial,
                             outcome_of(*search_state_.latest_of(trial), search_state_.metric)));
  }

  const Session& session_;
  const Plan& plan_;
  RunFolder folder_{plan_.base.config.output_dir, {"tune", plan_.base.config.model.date}};
  SearchInputs inputs_{folder_.path() / "inputs.json"};
  SearchState search_state_;
  Actor<TrialScheduler> scheduler_;
  std::deque<long> waiting_;
  std::map<long, Started> running_;
};

}  // namespace

void tune(const Session& session, const std::vector<std::string>& arguments) {
  RawConfig given(arguments, std::nullopt);
  const Plan plan(given, arguments);
  for (const std::string& note : given.notes) report(note);
  if (plan.search.command.empty() && plan.search.metric.starts_with("eval_") &&
      !has_prompts_for(plan.search.metric, plan.base.config)) {
    given.settings.reject("search.metric",
                          fmt::format("is '{}', which needs held-out prompts", plan.search.metric));
  }
  Tuner tuner(session, plan);
  if (tuner.run()) return tuner.show_ranking();
  report("the search has stopped; the same command resumes it");
}

}  // namespace rlrun::rl

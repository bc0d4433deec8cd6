// `rlrun eval`: a run's evaluation, for any model or checkpoint and without training.
#include <rlrun/rl.hpp>

#include <fmt/format.h>

#include "base/log.hpp"
#include "base/os/files.hpp"
#include "rl/backends/torch_library.hpp"
#include "rl/commands/commands.hpp"
#include "rl/commands/evaluated_model.hpp"
#include "rl/common/progress.hpp"
#include "rl/config/read_config.hpp"
#include "rl/environments/trial.hpp"
#include "rl/evaluation/evaluation.hpp"
#include "rl/gpu/gpu.hpp"
#include "rl/orchestrator/outside_services.hpp"
#include "rl/rewards/verifier.hpp"
#include "rl/tracking/provenance.hpp"

namespace rlrun::rl {
namespace {

namespace fs = std::filesystem;

/// Removes `--model NAME` from the arguments, and returns NAME, which is empty if there is none.
std::string take_model_flag(std::vector<std::string>& arguments) {
  constexpr std::string_view kJoined = "--model=";
  const auto flag = std::ranges::find_if(
      arguments, [&](const auto& each) { return each == "--model" || each.starts_with(kJoined); });
  if (flag == arguments.end()) return "";
  const bool is_joined = flag->starts_with(kJoined);
  if (!is_joined && flag + 1 == arguments.end()) throw Error("--model needs a folder or an id");
  std::string name = is_joined ? flag->substr(kJoined.size()) : flag[1];
  arguments.erase(flag, flag + (is_joined ? 1 : 2));
  return name;
}

fs::path new_folder_in(const fs::path& parent) {
  make_folders(parent);
  for (long number = 1;; ++number) {
    if (fs::path folder = parent / std::to_string(number); create_directory(folder)) return folder;
  }
}

void print_figures(const Config& config, const PromptSets& data, const Metrics& metrics) {
  for (const std::size_t source : Evaluation::sets_of(config, data)) {
    const std::string name = config.source(source).task.name;
    const std::string prefix = fmt::format("eval/{}/", name);
    std::string line = fmt::format("{}: {} prompts", name, data.evaluated(config, source).size());
    const std::int64_t size = config.source(source).sampling.rollouts_per_example;
    for (const char* kind : {"mean", "pass"}) {
      const std::string key = fmt::format("{}{}@{}", prefix, kind, size);
      line += fmt::format("  {}@{} {:.3f}", kind, size, metrics.at(key));
      if (metrics.contains(key + "_stderr"))
        line += fmt::format(" ± {:.3f}", metrics.at(key + "_stderr"));
    }
    for (const char* share : {"truncated_share", "failed"}) {
      if (const auto found = metrics.find(prefix + share);
          found != metrics.end() && found->second > 0)
        line += fmt::format("  {} {:.3g}", share, found->second);
    }
    Progress::say(line);
  }
}

template <class Role>
Group<Role> spawn_role(const std::string& name, const Config& config, const RunAssets& assets,
                       const RolePlacement& places) {
  Options options = places.options_for(name);
  if (name == "rollout") options.max_open_calls = std::exchange(options.concurrency, 1);
  return spawn_group<Role>(static_cast<int>(role_named(config.roles, name).replicas), options,
                           config, assets_of_role(config, assets, name));
}

}  // namespace

bool evaluate_model(const Session& session, std::vector<std::string> arguments) {
  const std::string model = take_model_flag(arguments);
  RawConfig given(arguments, std::nullopt);
  given.settings.drop("search");
  const bool has_environment = !given.settings.keys_at("orchestrator.env").empty();
  const ResolvedConfig settings = read_config(given);
  for (const std::string& note : given.notes) report(note);
  Config config = settings.config;
  PromptSets data = load_prompts(DataSettings::of(config));
  // If the config names only evaluation sets, do not also evaluate the default environment.
  if (!has_environment && config.more_sources.size() > 1) data.held_out.clear();
  if (Evaluation::sets_of(config, data).empty()) {
    throw Error(
        fmt::format("there is nothing to evaluate; add [[{}eval.env]]{}",
                    given.kind == Kind::sft ? "" : "orchestrator.",
                    given.kind == Kind::sft ? "" : ", or held_out to an environment's args"));
  }
  std::ranges::for_each(data.notes, report);
  try_functions(config, data);

  const EvaluatedModel policy(model, settings, config);
  const auto folder =
      std::make_shared<RunFolder>(new_folder_in(config.output_dir / "evals"), Claim{"eval"});
  const std::string heading =
      model.empty() ? "" : "# --model took the place of model.name; see events.jsonl.\n";
  write_provenance(folder->path(), heading + settings.toml, libtorch_version());
  session.log_to(folder->path() / "logs");
  session.on_event([folder](const Event& event) { folder->add_event(event); });
  folder->add_event({"model", "", "", model.empty() ? config.model.name : model});
  const Roles& roles = config.roles;
  if (const auto library =
          roles.rollout.gpus + roles.reward.gpus > 0 ? cuda_library() : std::nullopt)
    session.bring_library(*library);
  const ScratchFolders scratch{{folder->path() / "base", folder->path() / "weights"}};
  auto [assets, weights] = policy.load(session, config, folder->path());

  const RolePlacement places(RoleDemands::of(config), "", false);
  start_outside_services(config, assets, places, folder->path());
  const auto rollouts = spawn_role<BuiltInRollout>("rollout", config, assets, places);
  const auto judges = spawn_role<BuiltInScorer>("reward", config, assets, places);
  const fs::path log = verifier_log(config.task, folder->path(), "");
  Evaluation evaluation({config, session, *folder, data, log}, 0);
  for (const std::size_t source : Evaluation::sets_of(config, data)) {
    evaluation.add(source, [&, &weights = weights](const Prompt& prompt) {
      const auto samples = rollouts.call_any<&BuiltInRollout::generate>(prompt, weights);
      return Work{.samples = samples, .scores = judges.call_any<&BuiltInScorer::assess>(samples)};
    });
  }
  const Metrics metrics = evaluation.finish(/*may_be_stopped=*/true);
  if (metrics.empty()) return false;
  folder->add_metrics(0, metrics);
  print_figures(config, data, metrics);
  Progress::say("To read the answers:\n  rlrun samples " +
                shell_word((config.output_dir / "evals" / folder->path().filename()).string()));
  return true;
}

}  // namespace rlrun::rl

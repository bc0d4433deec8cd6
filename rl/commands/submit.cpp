#include <rlrun/errors.hpp>

#include <fmt/format.h>

#include <algorithm>

#include "base/log.hpp"
#include "base/os/files.hpp"
#include "base/process/captured.hpp"
#include "base/text.hpp"
#include "rl/checkpoint/checkpoints.hpp"
#include "rl/checkpoint/resumption.hpp"
#include "rl/commands/batch_script.hpp"
#include "rl/commands/commands.hpp"
#include "rl/commands/deployment.hpp"
#include "rl/common/progress.hpp"
#include "rl/data/examples.hpp"
#include "rl/data/prompts.hpp"
#include "rl/environments/trial.hpp"
#include "rl/model_source/base_model.hpp"
#include "rl/planning/run_plan.hpp"
#include "rl/search/plan.hpp"
#include "rl/tracking/ownership.hpp"

namespace rlrun::rl {
namespace {

namespace fs = std::filesystem;

/// Throws for any model, dataset or checkpoint that the run itself would reject. It downloads no
/// weights, so the weights of a model on the Hugging Face Hub go unchecked.
void check_inputs(const ResolvedConfig& settings, bool is_search) {
  const Config& config = settings.config;
  const ModelInfo model = describe_base_model(BaseModelSettings::of(config));
  if (const std::string& judge = config.task.reward_model; !judge.empty()) {
    std::ignore = pretrained_source(judge, Head::critic)->describe(std::nullopt);
  }
  const PromptSets prompts = load_prompts(DataSettings::of(config));
  std::ranges::for_each(prompts.notes, report);
  try_functions(config, prompts);
  if (config.trainer.loss == Loss::supervised && !is_search) {
    Examples::of(config, model)
        .require_something_to_learn(prompts.training, config.seed,
                                    config.max_steps * config.sampling.batch_size);
  }
  const Checkpoints checkpoints(config.output_dir / "checkpoints", report);
  if (const auto manifest = checkpoints.newest_manifest()) {
    check_resumable(*manifest, settings, prompts, inputs_of_run(config, prompts, false));
  }
}

/// Throws if an earlier job with this output_dir is still in the Slurm queue, unless the new job
/// has a `--dependency`. Submitting would overwrite the config files, which the earlier job reads
/// only when it starts.
void check_not_queued(const fs::path& record, const JobConfig& job) {
  const auto waits = [](const std::string& option) { return option.starts_with("--dependency"); };
  if (!exists(record) || std::ranges::any_of(job.sbatch_options, waits)) return;
  const std::string id = headline(read_file(record));
  const auto queued = split(output_of({"squeue", "--me", "--noheader", "--format=%F"}), '\n');
  if (std::ranges::count(queued, id) == 0) return;
  throw Error(fmt::format(
      "job {0} is still in the queue, with the same output_dir. Cancel it, follow it with "
      "slurm.dependency = \"afterany:{0}\", or use another output_dir",
      id));
}

/// Returns the text of the job's config files, by file name. For a hyperparameter search, the files
/// have only the keys that the user set, since other keys' defaults may depend on the searched
/// values.
std::map<std::string, std::string> config_files(const RawConfig& given, bool is_search) {
  const auto file_of = [](const std::string& key) -> std::string {
    if (is_at(key, "search")) return "search.toml";
    if (is_at(key, "orchestrator") || is_at(key, "roles.reward")) return "orchestrator.toml";
    for (const char* table : {"inference", "weight_broadcast", "roles.rollout", "generate"}) {
      if (is_at(key, table)) return "inference.toml";
    }
    return "trainer.toml";
  };
  const Settings& settings = given.settings;
  const auto is_kept = [&](const std::string& key) {
    if (is_of_job(key) || key == "generate.shard") return false;
    return !is_search || settings.has(key);
  };
  std::map<std::string, std::string> files;
  for (const auto& [key, value] : settings.values()) {
    if (is_kept(key)) files[file_of(key)];
  }
  if (given.kind == Kind::train) files.insert({{"orchestrator.toml", ""}, {"inference.toml", ""}});
  for (auto& file : files) {
    file.second = settings.resolved(
        [&](const std::string& key) { return is_kept(key) && file_of(key) == file.first; });
  }
  return files;
}

fs::path absolute_output_dir(Settings& settings) {
  std::string given = Config{}.output_dir;
  settings.read("output_dir", given);
  if (given.empty()) settings.reject("output_dir", "is empty");
  std::string path = fs::weakly_canonical(fs::absolute(given));
  // Reject backslashes too: the job's log is in output_dir, and Slurm would drop them from its
  // path.
  if (std::ranges::any_of(path,
                          [](unsigned char c) { return c == '\\' || std::iscntrl(c) != 0; })) {
    settings.reject(
        "output_dir",
        "has a newline, another control character or a backslash, which #SBATCH cannot take");
  }
  settings.assign_text("output_dir", path);
  return path;
}

/// Returns output_dir, and the folders outside the project that the config files name.
std::set<fs::path> paths_in(const std::map<std::string, std::string>& files,
                            const Submission& submission) {
  std::set<fs::path> paths{submission.output_dir};
  for (const auto& [name, text] : files) {
    for (const char quote : {'"', '\''}) {
      for (const std::string& part : split(text, quote)) {
        if (!part.starts_with('/') && !part.starts_with("../")) continue;
        // A reward is FILE:FUNCTION, and a glob's files are in its folder.
        fs::path path = part.substr(0, part.find_first_of(":*"));
        std::error_code absent;
        if (!is_directory(path, absent)) path = path.parent_path();
        if (path.has_relative_path() && exists(path, absent)) paths.insert(fs::canonical(path));
      }
    }
  }
  return paths;
}

void queue(const Submission& submission, const fs::path& script, const fs::path& record) {
  const std::string printed = output_of({"sbatch", "--parsable", script});
  const std::string id = printed.substr(0, printed.find_first_of(";\n"));
  replace_file(record, id + "\n");
  const std::string cluster = submission.array_size > 1 ? "JOBID" : id;
  Progress::say(fmt::format("Submitted job {0}. To follow it:\n  squeue --jobs {0}", id));
  if (submission.job.template_path.empty())
    Progress::say("  tail -F " + shell_word(submission.log_for(id).string()));
  Progress::say(
      fmt::format("Once it runs:\n  rlrun logs --cluster {0} --tmux\n  rlrun status --cluster "
                  "{0}\n  rlrun dashboard --cluster {0}",
                  cluster));
}

}  // namespace

void submit(const std::vector<std::string>& arguments) {
  std::vector<std::string> words = arguments;
  std::ranges::replace(words, std::string("--dry-run"), std::string("--set=slurm.dry_run=true"));
  RawConfig given(words, std::nullopt);
  Submission submission{read_job(given.settings, given.kind)};
  const JobConfig& job = submission.job;
  const bool is_search = !given.settings.keys_at("search").empty();
  if (!fs::is_directory(job.project_dir))
    given.settings.reject("slurm.project_dir", "is not a folder");
  submission.project_dir = fs::canonical(job.project_dir);
  const fs::path own_template = job.template_path.empty() ? "" : fs::absolute(job.template_path);
  std::optional<Plan> plan;
  if (is_search) plan.emplace(given, words);

  // From here on, relative paths resolve as they will in the Slurm job.
  fs::current_path(submission.project_dir);
  submission.output_dir = absolute_output_dir(given.settings);
  submission.has_kinds_of_nodes = !is_search && job.train_nodes > 0 && job.infer_nodes > 0;
  if (!is_search) suggest_roles(given, job, submission.has_kinds_of_nodes);
  ResolvedConfig settings = read_config(given);
  const std::vector<std::string> memory_plan =
      given.kind == Kind::generate ? std::vector<std::string>() : plan_run(settings.config);
  check_room(RoleDemands::of(settings.config), given.kind, job, submission.has_kinds_of_nodes);
  const Claim claim{is_search ? "tune" : name_of(given.kind), settings.config.model.date, true};
  check_folder(submission.output_dir, claim);
  check_inputs(settings, is_search);
  for (const std::string& note : given.notes) report(note);
  std::ranges::for_each(memory_plan, Progress::say);

  const fs::path folder = submission.output_dir / "configs";
  const auto files = config_files(given, is_search);
  submission.array_size = settings.config.generate.shards;
  submission.used_paths = paths_in(files, submission);
  submission.command = {claim.command};
  for (const auto& [name, text] : files) submission.command.push_back(folder / name);
  const std::string text =
      own_template.empty() ? batch_script(submission) : batch_script(submission, own_template);
  check_not_queued(folder / "job.txt", job);

  claim_folder(submission.output_dir, claim);
  make_folders(folder);
  for (const auto& [name, content] : files) replace_file(folder / name, content);
  const fs::path script = submission.output_dir / "rl.sh";
  replace_file(script, text);
  if (!job.dry_run) return queue(submission, script, folder / "job.txt");
  Progress::say("Nothing was submitted. To do so:\n  sbatch " + shell_word(script.string()));
}

}  // namespace rlrun::rl

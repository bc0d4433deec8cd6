#include <rlrun/rlrun.hpp>

#include <fmt/format.h>

#include <cmath>
#include <deque>

#include "base/log.hpp"
#include "base/os/environment.hpp"
#include "base/os/files.hpp"
#include "base/process/stop_notice.hpp"
#include "rl/backends/torch_library.hpp"
#include "rl/commands/commands.hpp"
#include "rl/commands/rows_file.hpp"
#include "rl/common/progress.hpp"
#include "rl/common/seeds.hpp"
#include "rl/common/waiting.hpp"
#include "rl/config/role_placement.hpp"
#include "rl/data/prompts.hpp"
#include "rl/gpu/gpu.hpp"
#include "rl/inference/servers.hpp"
#include "rl/model/llama_files.hpp"
#include "rl/model_source/base_model.hpp"
#include "rl/planning/run_plan.hpp"
#include "rl/rollout/engine.hpp"
#include "rl/tracking/provenance.hpp"
#include "rl/tracking/run_folder.hpp"
#include "rl/tracking/usage.hpp"

namespace rlrun::rl {
namespace {

constexpr std::int64_t kMaxShards = 65536;

/// The actor that generates the completions for a batch of prompts.
class Answerer {
 public:
  Answerer(const Config& config, const RunAssets& assets)
      : engine_(detail::make_engine(config, assets)) {}

  Async<std::vector<Episode>> answer(const std::vector<Prompt>& prompts, const Weights& weights,
                                     std::uint64_t seed) {
    std::vector<Episode> answers = co_await engine_->answer_all(prompts, weights, seed);
    co_return answers;
  }

 private:
  std::shared_ptr<Engine> engine_;
};
RLRUN_ACTOR(Answerer, answer);

/// Takes the shard number from the Slurm array index, if `generate.shards` is above 1. A job array
/// alone does not imply sharding, since its tasks may run different seeds or models.
void suggest_shard(Settings& settings) {
  std::int64_t shards = 1;
  settings.read("generate.shards", shards, 1, kMaxShards);
  if (shards == 1 || settings.has("generate.shard")) return;
  const auto element = numeric_variable(current_environment(), "SLURM_ARRAY_TASK_ID");
  const auto last = numeric_variable(current_environment(), "SLURM_ARRAY_TASK_MAX");
  // Reject a Slurm job array whose highest index is past the last shard, such as an array that
  // starts at 1 instead of 0. Without this check, only its last task would fail, and the user could
  // easily miss that shard 0 was never generated.
  if (!element || std::cmp_greater_equal(last.value_or(*element), shards)) {
    settings.reject(
        "generate.shards",
        fmt::format(
            "needs a Slurm array from 0 to {}, as `rlrun submit` makes it, or generate.shard",
            shards - 1));
  }
  settings.suggest(fmt::format("generate.shard={}", *element));
}

/// Returns the inference settings with a default replica count, if the user has set none. The
/// built-in inference engine gets one replica per GPU, or one per node if it runs on CPUs.
RoleConfig spread_engines(RoleConfig role, const InferenceConfig& inference, bool gains_from_gpu) {
  if (role.replicas > 0) return role;
  role.replicas = 1;
  if (inference.backend != Backend::built_in) return role;
  const std::vector<Node> all = nodes();
  const auto cpus_of = [](const Node& node) { return node.resources.cpus; };
  const bool has_gpus =
      std::ranges::any_of(all, [](const Node& node) { return node.resources.gpus > 0; });
  if (role.cpus == 0 && role.gpus == 0) {
    if (has_gpus && gains_from_gpu) {
      role.gpus = 1;
    } else {
      role.cpus = std::max(1.0, std::floor(cpus_of(std::ranges::min(all, {}, cpus_of))));
    }
  }
  double room = 0;
  for (const Node& node : all)
    room += std::floor(role.gpus > 0 ? node.resources.gpus / role.gpus
                                     : node.resources.cpus / role.cpus);
  role.replicas = std::max<std::int64_t>(1, std::llround(room));
  return role;
}

std::filesystem::path folder_of_shard(const Config& config, std::int64_t shard) {
  return config.generate.shards == 1 ? config.output_dir
                                     : config.output_dir / "shards" / std::to_string(shard);
}

/// Locks this shard's folder. Throws, before it changes anything, if output_dir has completions
/// that were generated with different settings or inputs.
std::shared_ptr<RunFolder> take_folder(const Config& config, const RowsRecipe& recipe) {
  const Claim claim{"generate", config.model.date};
  check_folder(config.output_dir, claim);
  for (const auto& shard : files_matching(config.output_dir / "shards", "+([0-9])")) {
    // Check that existing output was generated with the same settings. One shard that has output is
    // enough here, since merging the shards checks all of them.
    if (recipe.check(shard)) break;
  }
  if (exists(config.output_dir / RowsRecipe::kName)) recipe.check(config.output_dir);
  if (config.generate.shards > 1) claim_folder(config.output_dir, claim);
  return std::make_shared<RunFolder>(folder_of_shard(config, config.generate.shard), claim);
}

/// Generates the completions for one shard of the dataset. A batch's prompts and seed depend only
/// on the batch's index. So the completions are the same for any number of shards or engines, and
/// after a resume.
class Generation {
 public:
  Generation(const Session& session, ResolvedConfig settings)
      : session_(session), settings_(std::move(settings)) {
    write_provenance(folder_->path(), settings_.toml, libtorch_version());
    session.log_to(folder_->path() / "logs");
    session.on_event([folder = folder_](const Event& event) { folder->add_event(event); });
  }

  /// Generates completions for the shard's remaining prompts. Returns false if a stop request
  /// interrupted it.
  bool run() {
    const long end = first_row_of(config_.generate.shard + 1);
    if (rows_.next() >= end) return true;
    StopNotice::inherited().raise(StopNotice::Flag::tracks_progress);
    const RoleConfig role =
        spread_engines(config_.roles.rollout, config_.inference,
                       model_source(config_.model.name)->defaults().gains_from_gpu);
    start_engines(role);
    const long size = config_.generate.batch_size;
    std::deque<Ref<std::vector<Episode>>> ahead;
    for (long batch = rows_.next() / size; rows_.next() < end && !session_.stop_requested();
         ahead.pop_front()) {
      for (; batch * size < end && std::ssize(ahead) < 4 * role.replicas * role.concurrency;
           ++batch)
        ahead.push_back(start(batch));
      write(ahead.front());
    }
    rows_.sync();
    usage_.note(true);
    if (truncated_ > 0) {
      report(fmt::format("{} of {} completions are truncated at max_tokens or seq_len", truncated_,
                         completions_));
    }
    return rows_.next() == end;
  }

  /// Marks this shard as done, and merges all shards if all are now done. Returns whether it
  /// merged. It is safe for two shards to merge at once, since both write the same content.
  [[nodiscard]] bool merge_shards() const {
    replace_file(folder_->path() / "done", "");
    std::vector<std::filesystem::path> folders;
    for (std::int64_t shard = 0; shard < config_.generate.shards; ++shard) {
      if (!exists(folders.emplace_back(folder_of_shard(config_, shard)) / "done")) return false;
    }
    RowsFile::merge(folders, std::ssize(prompts_), recipe_, config_.output_dir);
    return true;
  }

 private:
  [[nodiscard]] long first_row_of(std::int64_t shard) const {
    const long size = config_.generate.batch_size;
    const long batches = (std::ssize(prompts_) + size - 1) / size;
    return std::min(batches * shard / config_.generate.shards * size, std::ssize(prompts_));
  }

  void start_engines(const RoleConfig& role) {
    Config config = config_;
    config.roles.rollout = role;
    if (const auto library = role.gpus > 0 ? cuda_library() : std::nullopt)
      session_.bring_library(*library);
    const auto model = BaseModelSettings::of(config);
    const bool is_hosted =
        plan_generation(config, model_source(model.model.name, model.toy)->describe(std::nullopt));
    const LoadedModel base = is_hosted ? link_base_model(folder_->path() / "base", model, {}).model
                                       : load_base_model(model, torch_backends());
    const RunAssets assets{.model = base.info};
    weights_ = {.lineage = 1, .buckets = base.weights};
    const RolePlacement places(RoleDemands::of(config), assets.name_prefix, false);
    const InferenceConfig& inference = config.inference;
    if (inference.backend != Backend::built_in) {
      weights_ = {.lineage = 1, .folder = folder_->path() / "base"};
      if (!is_hosted) write_llama(weights_.folder, base.info, base.weights);
      start_servers(config, assets, folder_->path() / "weights", places.of("inference"));
      usage_.add_gpus(static_cast<double>(inference.dp) * inference.gpus);
    }
    Options options = places.options_for("rollout");
    // `answer` is a coroutine, so one thread serves all of an actor's calls.
    options.max_open_calls = std::exchange(options.concurrency, 1);
    engines_ = spawn_group<Answerer>(static_cast<int>(role.replicas), options, config, assets);
    usage_.add_gpus(static_cast<double>(role.replicas) * config.roles.rollout.gpus);
  }

  [[nodiscard]] Ref<std::vector<Episode>> start(long batch) const {
    const long first = batch * config_.generate.batch_size;
    std::vector<Prompt> asked;
    for (long row = first;
         row < std::min(first + config_.generate.batch_size, std::ssize(prompts_)); ++row) {
      asked.insert(asked.end(), config_.generate.samples, prompts_[row]);
    }
    return engines_.call_any<&Answerer::answer>(asked, weights_,
                                                seed_for(config_.seed, Purpose::rows, batch));
  }

  void write(const Ref<std::vector<Episode>>& batch) {
    const auto& [samples, size, shards, shard] = config_.generate;
    const long first = rows_.next() / size * size;
    std::vector<Episode> answers;
    try {
      const StopWatcher watcher(session_, [&] { batch.cancel(); });
      // Each call to an inference engine has its own deadline, so this timeout only matters if the
      // engine never starts.
      const double start = std::max(config_.inference.ready_within, config_.roles.rollout.deadline);
      answers = batch.get(from_seconds(start + config_.roles.rollout.deadline));
    } catch (const Error& error) {
      if (session_.stop_requested()) return;
      throw Error(fmt::format("the batch from row {} on has failed: {}", first, error.what()));
    }
    completions_ += std::ssize(answers);
    truncated_ += std::ranges::count_if(answers, &Episode::truncated);
    while ((rows_.next() - first) * samples < std::ssize(answers)) {
      rows_.add(prompts_[rows_.next()],
                std::span(answers).subspan((rows_.next() - first) * samples, samples));
    }
    StopNotice::inherited().raise(StopNotice::Flag::progressed);
    usage_.note(false);
    if (steady_now() < next_news_) return;
    next_news_ = deadline_after(std::chrono::seconds(30));
    Progress::say(fmt::format("row {} of {}", rows_.next(), prompts_.size()));
  }

  const Session& session_;
  const ResolvedConfig settings_;
  const Config& config_ = settings_.config;
  PromptSets sets_ = load_prompts(DataSettings::of(config_));
  const PromptTable& prompts_ = sets_.training;
  RowsRecipe recipe_{settings_, sets_};
  std::shared_ptr<RunFolder> folder_ = take_folder(config_, recipe_);
  RowsFile rows_{folder_->path(), first_row_of(config_.generate.shard), recipe_};
  Usage usage_{folder_->path()};
  Weights weights_;
  Group<Answerer> engines_;
  TimePoint next_news_{};
  /// The numbers of completions and of truncated completions generated by this process. They
  /// exclude any output from before a resume.
  long completions_ = 0;
  long truncated_ = 0;
};

}  // namespace

bool generate_rows(const Session& session, const std::vector<std::string>& arguments) {
  RawConfig given(arguments, Kind::generate);
  suggest_shard(given.settings);
  const ResolvedConfig settings = read_config(given);
  for (const std::string& note : given.notes) report(note);
  const Config& config = settings.config;
  Generation generation(session, settings);
  if (!generation.run()) {
    report("stopped; the same command resumes");
    return false;
  }
  Progress::say(
      config.generate.shards > 1 && !generation.merge_shards()
          ? fmt::format("Shard {} is done; the last to end joins them", config.generate.shard)
          : fmt::format("The answers are in {}", (config.output_dir / RowsFile::kName).string()));
  return true;
}

}  // namespace rlrun::rl

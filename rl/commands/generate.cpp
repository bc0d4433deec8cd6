#include <rlrun/rlrun.hpp>

#include <fmt/format.h>

#include <cmath>
#include <deque>

#include "base/environment.hpp"
#include "base/files.hpp"
#include "base/log.hpp"
#include "base/stop_notice.hpp"
#include "rl/commands/commands.hpp"
#include "rl/commands/rows_file.hpp"
#include "rl/engines/engine.hpp"
#include "rl/feed.hpp"
#include "rl/gpu/gpu.hpp"
#include "rl/model/base_model.hpp"
#include "rl/model/llama_files.hpp"
#include "rl/places.hpp"
#include "rl/progress.hpp"
#include "rl/run_folder.hpp"
#include "rl/seeds.hpp"
#include "rl/tasks/prompts.hpp"
#include "rl/tracking/provenance.hpp"
#include "rl/tracking/usage.hpp"
#include "rl/waiting.hpp"

namespace rlrun::rl {
namespace {

class Answerer {
 public:
  explicit Answerer(const Config& config) : engine_(detail::make_engine(config)) {}

  std::vector<Episode> answer(const std::vector<Prompt>& prompts, const Weights& weights,
                              std::uint64_t seed) {
    return answer_all(*engine_, prompts, weights, seed);
  }

 private:
  std::shared_ptr<Engine> engine_;
};
RLRUN_ACTOR(Answerer, answer);

/// Each element of a Slurm array takes one shard.
void suggest_shard(Settings& settings) {
  const auto number = [](const char* name) {
    return numeric_variable(current_environment(), name);
  };
  const auto element = number("SLURM_ARRAY_TASK_ID");
  if (!element) {
    if (settings.has("generate.shards") &&
        settings.literals_of("generate.shards") != std::vector<std::string>{"1"} &&
        !settings.has("generate.shard")) {
      settings.reject("generate.shards",
                      "needs a Slurm array, as `rlrun submit` makes it, or generate.shard");
    }
    return;
  }
  // A second array may be for some elements only, so with `shards` their numbers count as they are.
  const std::uint64_t first =
      settings.has("generate.shards") ? 0 : number("SLURM_ARRAY_TASK_MIN").value_or(0);
  settings.suggest(fmt::format("generate.shards={}", number("SLURM_ARRAY_TASK_COUNT").value_or(1)));
  settings.suggest(fmt::format("generate.shard={}", *element - first));
}

/// An engine for each GPU, or else one with the CPUs of each node.
void spread_engines(Config& config) {
  RoleConfig& role = config.roles.rollout;
  if (role.replicas > 0) return;
  role.replicas = 1;
  if (config.inference.backend != Backend::built_in) {
    role.concurrency *= config.inference.dp;
    return;
  }
  const std::vector<Node> all = nodes();
  const auto cpus_of = [](const Node& node) { return node.resources.cpus; };
  const bool has_gpus =
      std::ranges::any_of(all, [](const Node& node) { return node.resources.gpus > 0; });
  if (role.cpus == 0 && role.gpus == 0) {
    if (has_gpus && !config.model.is_built_in()) {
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
}

std::filesystem::path folder_of_shard(const Config& config, std::int64_t shard) {
  return config.generate.shards == 1 ? config.output_dir
                                     : config.output_dir / "shards" / std::to_string(shard);
}

/// Whichever shard ends last finds them all done. Two that do so write the same.
bool merge_shards(const Config& config) {
  const std::int64_t shards = config.generate.shards;
  replace_file(folder_of_shard(config, config.generate.shard) / "done", "");
  for (std::int64_t shard = 0; shard < shards; ++shard) {
    if (!exists(folder_of_shard(config, shard) / "done")) return false;
  }
  Draft merged(config.output_dir / RowsFile::kName);
  for (std::int64_t shard = 0; shard < shards; ++shard) {
    const std::filesystem::path rows = folder_of_shard(config, shard) / RowsFile::kName;
    std::size_t offset = 0;
    for (std::string part; !(part = read_part(rows, offset, kMaxTextFileBytes)).empty();
         offset += part.size())
      merged.add(part);
  }
  merged.replace_target();
  return true;
}

/// One shard. A batch's rows and seed follow from its number alone, so the answers do not depend on
/// the shards, the engines or a resumption.
class Generation {
 public:
  Generation(const Session& session, ResolvedConfig settings)
      : session_(session), settings_(std::move(settings)) {
    write_provenance(folder_->path(), settings_.toml);
    session.log_to(folder_->path() / "logs");
    session.on_event([folder = folder_](const Event& event) { folder->add_event(event); });
  }

  /// False if it was asked to stop.
  bool run() {
    const long end = first_row_of(config_.generate.shard + 1);
    if (rows_.next() >= end) return true;
    StopNotice::inherited().raise(StopNotice::Flag::tracks_progress);
    start_engines();
    const long size = config_.generate.batch_size;
    const RoleConfig& role = config_.roles.rollout;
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
    return rows_.next() == end;
  }

 private:
  [[nodiscard]] long first_row_of(std::int64_t shard) const {
    const long size = config_.generate.batch_size;
    const long batches = (std::ssize(prompts_) + size - 1) / size;
    return std::min(batches * shard / config_.generate.shards * size, std::ssize(prompts_));
  }

  void start_engines() {
    spread_engines(config_);
    const RoleConfig& role = config_.roles.rollout;
    if (const auto library = role.gpus > 0 ? cuda_library() : std::nullopt)
      session_.bring_library(*library);
    load_base_model(config_);
    weights_ = {.lineage = 1, .buckets = config_.base};
    const Places places(config_, false);
    const InferenceConfig& inference = config_.inference;
    if (inference.backend != Backend::built_in) {
      weights_ = {.lineage = 1, .folder = folder_->path() / "base"};
      write_llama(weights_.folder, config_, std::exchange(config_.base, {}));
      start_servers(config_, folder_->path() / "weights", places.of("inference"));
      usage_.add_gpus(static_cast<double>(inference.dp) * inference.gpus);
    }
    engines_ = spawn_group<Answerer>(static_cast<int>(role.replicas), places.options_for("rollout"),
                                     config_);
    usage_.add_gpus(static_cast<double>(role.replicas) * role.gpus);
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
      // An engine keeps its own deadline. This is for those that never start.
      const double start = std::max(config_.inference.ready_within, config_.roles.rollout.deadline);
      answers = batch.get(from_seconds(start + config_.roles.rollout.deadline));
    } catch (const Error& error) {
      if (session_.stop_requested()) return;
      throw Error(fmt::format("the batch from row {} on has failed: {}", first, error.what()));
    }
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
  ResolvedConfig settings_;
  Config& config_ = settings_.config;
  std::vector<Prompt> prompts_ = load_prompts(config_).training;
  std::shared_ptr<RunFolder> folder_ =
      std::make_shared<RunFolder>(folder_of_shard(config_, config_.generate.shard));
  RowsFile rows_{folder_->path(), first_row_of(config_.generate.shard), settings_,
                 Feed(prompts_, 0).fingerprint()};
  Usage usage_{folder_->path()};
  Weights weights_;
  Group<Answerer> engines_;
  TimePoint next_news_{};
};

}  // namespace

void generate_rows(const Session& session, const std::vector<std::string>& arguments) {
  Given given(arguments, Kind::generate);
  suggest_shard(given.settings);
  const ResolvedConfig settings = read_config(given);
  for (const std::string& note : given.notes) report(note);
  const Config& config = settings.config;
  if (!Generation(session, settings).run()) return report("stopped; the same command resumes");
  if (config.generate.shards > 1 && !merge_shards(config)) {
    return Progress::say(
        fmt::format("Shard {} is done; the last to end joins them", config.generate.shard));
  }
  Progress::say(
      fmt::format("The answers are in {}", (config.output_dir / RowsFile::kName).string()));
}

}  // namespace rlrun::rl

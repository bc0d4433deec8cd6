// The C++ side of an FSDP2 rank. It cuts the rank's share out of each batch.
#include <rlrun/cluster.hpp>

#include <fmt/format.h>

#include <cmath>

#include "base/clock.hpp"
#include "base/os/environment.hpp"
#include "rl/algorithms/lr_schedule.hpp"
#include "rl/hosted/hosted_roles.hpp"
#include "rl/hosted/server_broadcast.hpp"

namespace rlrun::rl {

/// The settings of python/rlrun/_hosted/trainer.py.
struct RankSettings {
  std::filesystem::path folder;
  std::string model_name;
  std::string precision;
  TrainerConfig trainer;
  std::string loss;
  std::string correction;
  double temperature;
  Truncation truncation;
  std::int64_t seed;
  double deadline;
  double broadcast_timeout;
};

namespace {

RankSettings rank_settings(const Config& config, const ModelInfo& model,
                           const Truncation& truncation) {
  if (nodes().size() > 1 && !exists(config.output_dir)) {
    throw Error(fmt::format("FSDP2 needs an output_dir that its nodes share, and {} has no {}",
                            self().node.hostname, config.output_dir.string()));
  }
  const TrainerConfig& trainer = config.trainer;
  const std::array corrections{"token", "sequence", "none"};
  return {
      model.folder,
      // A folder of the user's may change, and the adapter fits only the run's own copy.
      std::filesystem::is_directory(config.model.name) ? model.folder.string() : config.model.name,
      name_of(config.model.precision), trainer,
      kLossNames.at(static_cast<std::size_t>(trainer.loss)),
      corrections.at(static_cast<std::size_t>(trainer.correction)), config.sampling.temperature,
      truncation, config.seed, config.roles.trainer.deadline, config.weight_broadcast.timeout};
}

[[noreturn]] void refuse_alone(const char* method, const char* remedy) {
  throw Error(
      fmt::format("an FSDP2 trainer refuses Trainer::{}, since no rank holds the whole model; {}",
                  method, remedy));
}

class FsdpTrainer final : public TrainerBackend {
 public:
  FsdpTrainer(const Config& config, const RunAssets& assets)
      : settings_{config.trainer, config.sampling, config.inference.backend},
        max_steps_(config.max_steps),
        broadcast_limit_(from_seconds(config.weight_broadcast.timeout)),
        python_(fsdp_rank_name(assets.name_prefix, self().rank), "rlrun._hosted.trainer:Rank",
                rank_settings(config, assets.model, settings_.truncation_of_sampled())) {
    if (std::cmp_greater_equal(self().rank, ranks_))
      throw Error("FSDP2 trainers must be a collective group, as Run::hire makes them");
  }

  void load(const TrainerState& state, const detail::ProcessGroupPost& /*post*/) override {
    packs_.reset();
    packs_ = python_.call<&FsdpRank::load>(state.shards, state.updates);
  }

  Metrics step(const Batch& batch) override {
    std::vector<RankShare> shares;
    for (const Groups groups : mini_batches_of(batch, settings_.trainer.mini_batches)) {
      if (shares.emplace_back(own_share(groups)).tokens == 0) shares.pop_back();
    }
    if (shares.empty()) return {{"skipped_updates", 0}};
    return python_.call<&FsdpRank::step>(shares,
                                         learning_rate(settings_.trainer, max_steps_, batch.step));
  }

  double loss(const Batch& batch) override {
    const RankShare share = own_share(batch.groups);
    return share.tokens == 0 ? std::nan("") : python_.call<&FsdpRank::loss>(share);
  }

  void start_saving(const std::filesystem::path& folder) override {
    require_loaded();
    python_.call<&FsdpRank::start_saving>(folder);
  }

  std::optional<SavedShards> finish_saving(bool waits) override {
    require_loaded();
    return python_.call<&FsdpRank::finish_saving>(waits);
  }

  WrittenWeights write_model(const std::filesystem::path& folder, bool is_final) override {
    require_loaded();
    return python_.call<&FsdpRank::write_model>(folder, is_final);
  }

  void write_adapter(const std::filesystem::path& folder) override {
    require_loaded();
    python_.call<&FsdpRank::write_adapter>(folder);
  }

  std::vector<std::uint64_t> broadcast(const Weights& weights,
                                       const std::vector<detail::Order>& servers) override {
    require_loaded();
    std::vector<detail::Order> own;
    for (const detail::Order& server : servers) {
      if (server.rank % static_cast<int>(ranks_) == self().rank) own.push_back(server);
    }
    if (!broadcast_) broadcast_.emplace(python_, broadcast_limit_);
    return broadcast_->send(weights, own);
  }

  TrainerState save() override { refuse_alone("save", "Run::commit saves checkpoints"); }

  Weights publish(long /*version*/, long /*lineage*/,
                  const std::vector<detail::Order>& /*orders*/) override {
    refuse_alone("publish", "use Run::publish");
  }

  std::vector<Episode> complete(const std::vector<Prompt>& /*prompts*/) override {
    refuse_alone("complete", "ask a rollout actor");
  }

 private:
  void require_loaded() const {
    if (!packs_) throw Error("this trainer is blank: Run::restore must load a pinned group first");
  }

  [[nodiscard]] RankShare own_share(Groups groups) const {
    require_loaded();
    return share_of(groups, settings_, packs_.value_or(false), self().rank, ranks_);
  }

  LossSettings settings_;
  std::int64_t max_steps_;
  std::size_t ranks_ = numeric_variable(current_environment(), "WORLD_SIZE").value_or(1);
  Duration broadcast_limit_;
  PythonSide<FsdpRank> python_;
  std::optional<ServerBroadcast> broadcast_;
  /// Whether the model can take packed sequences. It is known once the model is loaded.
  std::optional<bool> packs_;
};

}  // namespace

std::string fsdp_rank_name(const std::string& name_prefix, std::size_t rank) {
  return fmt::format("{}fsdp2/{}", name_prefix, rank);
}

std::unique_ptr<TrainerBackend> fsdp_trainer(const Config& config, const RunAssets& assets) {
  return std::make_unique<FsdpTrainer>(config, assets);
}

}  // namespace rlrun::rl

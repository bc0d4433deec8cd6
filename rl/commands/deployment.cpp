#include "rl/commands/deployment.hpp"

#include <rlrun/errors.hpp>

#include <fmt/format.h>

#include <cmath>

#include "rl/commands/batch_script.hpp"
#include "rl/model_source/model_source.hpp"

namespace rlrun::rl {
namespace {

void suggest_labels(Settings& settings, Kind kind) {
  settings.suggest(fmt::format("roles.trainer.labels={}", kTrainLabel));
  if (kind == Kind::train) settings.suggest(fmt::format("roles.reference.labels={}", kTrainLabel));
  for (const char* role : {"roles.rollout", "inference"})
    settings.suggest(fmt::format("{}.labels={}", role, kInferLabel));
}

void suggest_engines(Settings& settings, std::int64_t gpus, std::int64_t gpus_per_node) {
  settings.suggest("inference.backend=vllm");
  std::string backend;
  std::int64_t each = 1;
  settings.read("inference.backend", backend);
  settings.read("inference.parallel.tp", each, 1, 1024);
  // A server that fits on a node is not divided over two.
  const std::int64_t servers =
      each > gpus_per_node
          ? gpus / each
          : gpus / gpus_per_node * (gpus_per_node / each) + gpus % gpus_per_node / each;
  settings.suggest(fmt::format("inference.parallel.dp={}", std::max<std::int64_t>(servers, 1)));
  if (backend == "transformers") settings.suggest("inference.gpus=1");
  if (backend == "vllm" && each > gpus_per_node) {
    settings.suggest(
        fmt::format("inference.parallel.nodes={}", (each + gpus_per_node - 1) / gpus_per_node));
  }
  if (backend == "built-in") settings.suggest("roles.rollout.gpus=1");
}

}  // namespace

void suggest_roles(RawConfig& given, const JobConfig& job, bool has_kinds) {
  Settings& settings = given.settings;
  if (has_kinds) suggest_labels(settings, given.kind);
  ModelConfig model;
  settings.read("model.name", model.name);
  if (!model_source(model.name)->defaults().gains_from_gpu || job.gpus_per_node == 0) {
    if (given.kind != Kind::generate)
      settings.suggest(fmt::format("roles.trainer.replicas={}", job.train_nodes));
    return;
  }
  if (given.kind == Kind::generate) return;
  std::int64_t trainers = job.train_nodes * job.gpus_per_node;
  if (given.generates()) {
    const std::int64_t shared = has_kinds            ? 0
                                : job.infer_gpus > 0 ? job.infer_gpus
                                                     : std::max<std::int64_t>(trainers / 2, 1);
    suggest_engines(settings, has_kinds ? job.infer_nodes * job.gpus_per_node : shared,
                    job.gpus_per_node);
    trainers = std::max<std::int64_t>(trainers - shared, 1);
    // A reference model on CPUs would slow down every step. Only the KL penalty needs that model,
    // so turn the penalty off by default if the model has no GPUs.
    if (given.kind == Kind::train && !settings.has("roles.reference.gpus"))
      settings.suggest("trainer.loss.kl=0");
  }
  settings.suggest("roles.trainer.gpus=1");
  settings.suggest(fmt::format("roles.trainer.replicas={}", trainers));
}

void check_room(const RoleDemands& demands, Kind kind, const JobConfig& job, bool has_kinds) {
  const auto total = [](const RoleConfig& role) {
    return static_cast<double>(role.replicas) * role.gpus;
  };
  const Roles& roles = demands.roles;
  const double to_train =
      kind == Kind::generate
          ? 0
          : total(roles.trainer) + (demands.needs_reference ? total(roles.reference) : 0);
  const double servers = demands.inference.backend == Backend::built_in
                             ? 0
                             : static_cast<double>(demands.inference.dp) * demands.inference.gpus;
  const double to_infer = total(roles.rollout) + servers;
  const auto require = [&](const char* who, double need, std::int64_t nodes) {
    if (need <= static_cast<double>(nodes * job.gpus_per_node)) return;
    throw Error(fmt::format("{} need {} GPUs, but have {} nodes of {} (gpus_per_node)", who, need,
                            nodes, job.gpus_per_node));
  };
  if (has_kinds) {
    require("the trainers", to_train, job.train_nodes);
    require("the engines", to_infer, job.infer_nodes);
  }
  require("the roles", to_train + to_infer + total(roles.reward), job.nodes());
  const double on_one_node = demands.inference.gpus / static_cast<double>(demands.inference.nodes);
  if (servers > 0 && on_one_node > static_cast<double>(job.gpus_per_node)) {
    throw Error(fmt::format(
        "a server of {} GPUs does not fit on a node of {}; vLLM can span inference.parallel.nodes",
        on_one_node, job.gpus_per_node));
  }
  if (servers == 0) return;
  const double parts = static_cast<double>(has_kinds ? job.infer_nodes : job.nodes()) *
                       std::floor(static_cast<double>(job.gpus_per_node) / on_one_node + 1e-9);
  if (static_cast<double>(demands.inference.dp * demands.inference.nodes) > parts) {
    throw Error(fmt::format("the nodes have room for {:g} servers of {} GPUs, and not for {}",
                            std::floor(parts / static_cast<double>(demands.inference.nodes)),
                            demands.inference.gpus, demands.inference.dp));
  }
}

}  // namespace rlrun::rl

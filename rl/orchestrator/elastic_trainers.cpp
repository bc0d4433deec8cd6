#include "rl/orchestrator/elastic_trainers.hpp"

#include <rlrun/cluster.hpp>

#include <algorithm>

#include "rl/hosted/hosted_roles.hpp"
#include "rl/planning/run_plan.hpp"

namespace rlrun::rl {
namespace {

/// How long the full group may wait for room. A daemon that has died is replaced in that time.
constexpr std::chrono::seconds kRoomForAll{3};
/// How long any other size may wait. The head places what fits at once.
constexpr std::chrono::milliseconds kRoomForFewer{250};

std::set<std::uint64_t> ids_of_nodes() {
  std::set<std::uint64_t> ids;
  for (const Node& node : nodes()) ids.insert(node.id);
  return ids;
}

}  // namespace

ElasticTrainers::ElasticTrainers(Config config, RunAssets assets, Options options,
                                 Group<Trainer> hired)
    : config_(std::move(config)),
      assets_(std::move(assets)),
      options_(std::move(options)),
      group_(std::move(hired)),
      sizes_{static_cast<std::size_t>(config_.roles.trainer.replicas)},
      nodes_(ids_of_nodes()) {
  for (auto size = config_.roles.trainer.replicas - 1; size >= config_.min_trainers; --size) {
    if (with_trainers(config_, assets_.model, size)) sizes_.push_back(size);
  }
}

bool ElasticTrainers::has_lost_node() const {
  return !std::ranges::includes(ids_of_nodes(), nodes_);
}

bool ElasticTrainers::can_grow() const {
  const std::size_t size = group_.size();
  const auto own = std::ranges::find(sizes_, size);
  return own != sizes_.begin() && room_for(*std::prev(own) - size, kRoomForFewer).has_value();
}

std::optional<PlacementGroup> ElasticTrainers::room_for(std::size_t count, Duration limit) const {
  try {
    PlacementGroup room =
        reserve({std::vector(count, options_.resources),
                 options_.resources.gpus > 0 ? Placement::pack : Placement::spread,
                 config_.roles.trainer.labels});
    room.wait(limit);
    return room;
  } catch (const Unplaceable&) {
    return std::nullopt;
  } catch (const Timeout&) {
    return std::nullopt;
  }
}

void ElasticTrainers::end_group() const {
  const std::size_t size = group_.size();
  for (std::size_t rank = 0; rank < size; ++rank) {
    group_[rank].kill();
    // It would follow its trainer, but perhaps only after the new one has asked for its name.
    if (const auto side = find<void>(fsdp_rank_name(assets_.name_prefix, rank))) side->kill();
  }
}

void ElasticTrainers::regroup() {
  end_group();
  nodes_ = ids_of_nodes();
  Options options = options_;
  std::size_t chosen = sizes_.back();
  for (const std::size_t size : sizes_) {
    const auto room = room_for(size, size == sizes_.front() ? kRoomForAll : kRoomForFewer);
    if (!room) continue;
    options.on = *room;
    chosen = size;
    break;
  }
  const auto count = static_cast<int>(chosen);
  group_ = spawn_group<Trainer>(
      count, options, with_trainers(config_, assets_.model, count).value_or(config_), assets_);
}

}  // namespace rlrun::rl

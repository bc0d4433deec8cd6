#include "simulation/cluster.hpp"

namespace rlrun::simulation {

std::vector<head::JournalStorage::Row> MemoryDisk::read() {
  std::vector<Row> rows;
  rows.reserve(rows_.size());
  for (const auto& [key, bytes] : rows_) rows.push_back({key.first, key.second, bytes});
  return rows;
}

void MemoryDisk::write(const std::vector<Row>& rows) {
  std::ranges::copy(rows, std::back_inserter(unsafe_));
  const Action make_safe = [this] {
    for (Row& row : std::exchange(unsafe_, {})) {
      rows_.erase({row.kind, row.id});
      if (!row.bytes.empty()) rows_[{row.kind, row.id}] = std::move(row.bytes);
    }
  };
  lazy_ ? world_.after(20ms, make_safe) : make_safe();
}

Cluster::Cluster(Stage& stage, std::size_t expected_nodes, Duration node_timeout, PlantedBug bug)
    : stage_(stage),
      spec_{ClusterId{1}, "simulated", stage.head, node_timeout, expected_nodes},
      bug_(bug),
      disk_(stage.world, bug == PlantedBug::acknowledging_before_the_journal) {
  spec_.join_timeout = 30s;
  spec_.last_vouched = [this] { return vouched_; };
  stage_.vouch_for_head = [this] {
    const Process& head = heads_.back().process;
    if (!head.is_alive() || !head.is_paused()) return false;
    vouched_ = stage_.world.now();
    return true;
  };
  stage_.network.listen(stage_.head.socket, nullptr);
  start_head();
}

void Cluster::add_machine(double cpus, int gpus) {
  machines.emplace_back(stage_, MachineSpec{static_cast<int>(machines.size()), cpus, gpus,
                                            spec_.node_timeout, bug_ != PlantedBug::no_fencing});
}

void Cluster::pause_head(Duration time) {
  Process& process = heads_.back().process;
  process.pause();
  stage_.world.after(time, [&process] { process.resume(); });
}

void Cluster::pause_machine(int number, Duration time) {
  const TimePoint end = stage_.world.now() + time;
  if (number == 0) launcher_resumes_ = std::max(launcher_resumes_, end);
  machines[number].daemon().note_pause(end);
  stage_.world.after(time, stage_.network.pause(number));
}

void Cluster::start_head() {
  if (const Duration left = launcher_resumes_ - stage_.world.now(); left > Duration::zero()) {
    return stage_.world.after(left, [this] { start_head(); });
  }
  HeadProcess& next =
      heads_.emplace_back(Process(stage_.world, stage_.network, 0, stage_.head.socket));
  next.head.emplace(
      spec_, [&]() -> link::Io& { return next.process.add_service(); }, disk_,
      [&next] { next.process.listen(); });
}

void Cluster::kill_head() {
  Process& process = heads_.back().process;
  if (!process.is_alive()) return;
  process.kill(true);
  disk_.lose_unsafe_writes();
  spec_.last_head = "the head was killed";
  stage_.world.after(stage_.world.up_to(100ms), [this] { start_head(); });
}

void Cluster::require_nothing_left() {
  require(stage_.checker.workers() == 0, "S5: {} workers are left", stage_.checker.workers());
  for (Machine& machine : machines) {
    require(!machine.daemon().is_alive() || machine.daemon().stored_bytes() == 0,
            "O1: a store is left with {} bytes", machine.daemon().stored_bytes());
  }
  for (const head::JournalStorage::Row& row : disk_.read()) {
    const head::Kind kind{row.kind};
    require(kind == head::Kind::NODE || kind == head::Kind::LAST_DRIVER ||
                kind == head::Kind::SUMMARY || kind == head::Kind::GPU_SECONDS,
            "S5: the journal is left with record {} of kind {}", row.id, row.kind);
  }
}

}  // namespace rlrun::simulation

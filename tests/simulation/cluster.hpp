// The real head on a disk in memory, and the machines around it.
#pragma once

#include "runtime/head/head.hpp"
#include "simulation/machine.hpp"

namespace rlrun::simulation {

enum class PlantedBug { none, no_fencing, acknowledging_before_the_journal };

class MemoryDisk final : public head::JournalStorage {
 public:
  /// If it is `lazy`, a write returns before it is safe.
  MemoryDisk(World& world, bool lazy) : world_(world), lazy_(lazy) {}

  std::vector<Row> read() override;
  void write(const std::vector<Row>& rows) override;
  void lose_unsafe_writes() { unsafe_.clear(); }

 private:
  World& world_;
  bool lazy_;
  std::map<std::pair<std::uint16_t, std::uint64_t>, std::string> rows_;
  std::vector<Row> unsafe_;
};

class Cluster {
 public:
  Cluster(Stage& stage, std::size_t expected_nodes, Duration node_timeout, PlantedBug bug);

  void add_machine(double cpus, int gpus);
  /// Its launcher starts another.
  void kill_head();
  [[nodiscard]] std::size_t messages_to_head() const { return heads_.back().process.received(); }
  void pause_head(Duration time);
  /// Stops all of a machine's processes.
  void pause_machine(int number, Duration time);
  /// S5, once every driver has ended.
  void require_nothing_left();

  std::deque<Machine> machines;

 private:
  struct HeadProcess {
    Process process;
    std::optional<head::Head> head{};
  };

  void start_head();

  Stage& stage_;
  head::ClusterSpec spec_;
  PlantedBug bug_;
  MemoryDisk disk_;
  std::list<HeadProcess> heads_;
  TimePoint vouched_{};
  TimePoint launcher_resumes_{};
};

}  // namespace rlrun::simulation

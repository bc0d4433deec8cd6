// A meter of the GPU-seconds allocated to each actor or actor group, by name.
#pragma once

#include "runtime/head/journal/journal.hpp"
#include "runtime/head/tables/actor_record.hpp"

namespace rlrun::head {

class GpuMeter {
 public:
  using Seconds = std::map<std::string, double>;

  explicit GpuMeter(Journal& journal) : journal_(journal) {
    journal_.declare(Kind::GPU_SECONDS, [this](std::uint64_t /*id*/, wire::Record::Builder record) {
      wire::write(record.initGpuSeconds(ended_.size()), ended_);
      return true;
    });
  }

  void restore(const Records& records) {
    for (const auto& [id, record] : records.of(Kind::GPU_SECONDS)) {
      ended_ = wire::read(record->getGpuSeconds());
    }
  }

  void on_process_end(const Actor& actor) {
    if (add(ended_, actor)) journal_.touch(Kind::GPU_SECONDS, 0);
  }

  /// Returns the GPU-seconds by actor or group name. It counts all processes that have ended, and
  /// the running processes of `actors`.
  [[nodiscard]] Seconds read(const std::vector<const Actor*>& actors) const {
    Seconds all = ended_;
    for (const Actor* actor : actors) add(all, *actor);
    return all;
  }

 private:
  /// Adds the GPU-seconds of the actor's current process to `sums`. Returns false if it has no
  /// process or no GPU. Unnamed actors are counted under their class name.
  bool add(Seconds& sums, const Actor& actor) const {
    const double gpus = actor.state->request.resources.gpus;
    if (!actor.state->has_process || gpus == 0) return false;
    sums[actor.spawn().getName().size() > 0 ? actor.group().state->name : actor.type] +=
        gpus * in_seconds(journal_.now() - actor.state->launched);
    return true;
  }

  Journal& journal_;
  Seconds ended_;
};

}  // namespace rlrun::head

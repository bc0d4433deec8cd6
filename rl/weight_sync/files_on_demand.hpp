// Weights that FSDP2 trainers broadcast are kept nowhere else. An inference server that missed the
// broadcast asks the driver for them, and only then are they written to files (guarantee R2).
#pragma once

#include <rlrun/rl/weights.hpp>

#include <functional>
#include <thread>

namespace rlrun::rl {

/// The driver's side. It has its own thread, since a pipeline may wait for its engines in any way.
class FilesOnDemand {
 public:
  /// `write` returns the newest weights, once they are in files.
  FilesOnDemand(Channel<detail::Demand> demands, std::function<Weights()> write);
  FilesOnDemand(const FilesOnDemand&) = delete;
  ~FilesOnDemand();

 private:
  void serve() const;

  Channel<detail::Demand> demands_;
  std::function<Weights()> write_;
  std::jthread thread_;
};

/// The engine's side. Returns `wanted` or newer weights, in files. It throws `ObjectLost` if the
/// trainers no longer have them, so that the run goes back to its last checkpoint.
Weights demand_files(const Channel<detail::Demand>& demands, const Weights& wanted);

}  // namespace rlrun::rl

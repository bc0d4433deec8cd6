// `Publisher` is the driver's side of weight synchronization. It asks a trainer to publish each
// version of the weights, and writes them to files if the transport is the file system.
#pragma once

#include <rlrun/rl/trainer.hpp>

#include <deque>

namespace rlrun::rl {

class Publisher {
 public:
  /// The destructor removes the weights and the inference servers' files that were written to
  /// `folder`.
  Publisher(const Config& config, std::filesystem::path folder);
  Publisher(const Publisher&) = delete;
  ~Publisher();

  Weights publish(const Actor<Trainer>& trainer, long version, long lineage);

 private:
  void take_orders();
  void move_to_files(Weights& weights);

  const Config& config_;
  std::filesystem::path folder_;
  /// The engines' pending requests for weights. The driver keeps them, so that they survive a
  /// trainer's death.
  std::vector<detail::Order> orders_;
  std::deque<std::filesystem::path> written_;
};

}  // namespace rlrun::rl

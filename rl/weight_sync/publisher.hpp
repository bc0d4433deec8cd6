// `Publisher` is the driver's side of weight synchronization. It asks a trainer to publish each
// version of the weights, and writes them to files if the transport is the file system.
#pragma once

#include <rlrun/rl/trainer.hpp>

#include <deque>

namespace rlrun::rl {

class Publisher {
 public:
  /// The settings that decide how weights are published, and how long their files are kept.
  struct Options {
    Carrier carrier = Carrier::store;
    bool trainer_has_gpu = false;
    std::int64_t max_staleness = 0;
  };

  /// `model` must outlive this object. `requests` is the channel on which engines ask for weights.
  /// The destructor removes the weights and the inference servers' files that were written to
  /// `folder`.
  Publisher(const Options& options, const ModelInfo& model, Channel<detail::Order> requests,
            std::filesystem::path folder);
  Publisher(const Publisher&) = delete;
  ~Publisher();

  Weights publish(const Actor<Trainer>& trainer, long version, long lineage);

 private:
  void take_orders();
  void move_to_files(Weights& weights);

  Options options_;
  const ModelInfo& model_;
  Channel<detail::Order> requests_;
  std::filesystem::path folder_;
  /// The engines' pending requests for weights. The driver keeps them, so that they survive a
  /// trainer's death.
  std::vector<detail::Order> orders_;
  std::deque<std::filesystem::path> written_;
};

}  // namespace rlrun::rl

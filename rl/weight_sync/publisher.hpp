// The driver's side of the weight carriers.
#pragma once

#include <rlrun/rl/trainer.hpp>

#include <deque>

namespace rlrun::rl {

class Publisher {
 public:
  /// What the file carrier and outside engines write to `folder` is removed with this object.
  Publisher(const Config& config, std::filesystem::path folder);
  Publisher(const Publisher&) = delete;
  ~Publisher();

  Weights publish(const Actor<Trainer>& trainer, long version, long lineage);

 private:
  void take_orders();
  void move_to_files(Weights& weights);

  const Config& config_;
  std::filesystem::path folder_;
  std::vector<detail::Order> orders_;  ///< They outlast a trainer that dies with them.
  std::deque<std::filesystem::path> written_;
};

}  // namespace rlrun::rl

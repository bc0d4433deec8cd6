// The trainer's ranks, and the collectives among them.
//
// Gradients and weights go by NCCL if each rank has a GPU to itself. Else they go through the
// store, and are summed in a fixed order, so that every run rounds alike (R4).
#pragma once

#include <rlrun/rl/trainer.hpp>

#include <deque>

#include "rl/torch/model/device.hpp"

namespace rlrun::rl {

/// All ranks make the same calls. One that fails or passes the limit ends this process, since it
/// leaves the ranks' arrays unlike; the supervisor then restarts them all. Once the driver has
/// closed the inboxes, a call throws `Closed` instead.
class ProcessGroup {
 public:
  /// Of one rank, if `post` is empty.
  ProcessGroup(detail::ProcessGroupPost post, int rank, Gpu* gpu, Duration limit);

  [[nodiscard]] std::int64_t rank() const { return rank_; }
  [[nodiscard]] std::int64_t size() const { return std::max<std::int64_t>(1, std::ssize(post_)); }
  /// This rank's part of an array whose length is a multiple of the size.
  [[nodiscard]] at::Tensor share_of(const at::Tensor& whole) const {
    return whole.view({size(), -1})[rank_];
  }

  /// Over all ranks.
  std::vector<double> sum(const std::vector<double>& figures);
  /// This rank's share of the sum of every rank's `whole`, which it may overwrite.
  at::Tensor reduce_scatter(const at::Tensor& whole);
  /// Fills each rank's share of `whole` from that rank.
  void all_gather(const at::Tensor& whole);

 private:
  void form_communicator(Gpu& gpu);
  void or_die(const std::function<void()>& collective) const;
  /// Sends each other rank its parcel, and hands `take` one from each of them, in their order.
  void exchange(const std::function<Ref<Buffer>(int)>& parcel_for,
                const std::function<void(int, const Buffer&)>& take);
  std::vector<std::string> gather_texts(std::string_view own);

  detail::ProcessGroupPost post_;
  int rank_;
  Duration limit_;
  std::vector<std::deque<Ref<Buffer>>> arrived_;  ///< From each rank.
  std::unique_ptr<Communicator> communicator_;
};

}  // namespace rlrun::rl

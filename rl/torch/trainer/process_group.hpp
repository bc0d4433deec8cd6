// Collectives among the trainer's ranks.
//
// Gradients and weights go by NCCL if each rank has a GPU to itself. Otherwise they go through the
// object store and are summed in a fixed order, so that rounding is the same in every run
// (guarantee R4).
#pragma once

#include <rlrun/rl/trainer_state.hpp>

#include <deque>

#include "rl/torch/model/device.hpp"

namespace rlrun::rl {

/// The trainer's data-parallel ranks, like a process group in torch.distributed. All ranks must
/// call the same collectives. If one fails or times out, this process exits, and the supervisor
/// restarts all ranks. The exception is after the driver has closed the channels between the ranks:
/// a collective then throws `Closed`.
class ProcessGroup {
 public:
  /// `post` lists each rank's inbox: the channel on which it receives messages from the other
  /// ranks. An empty list makes a process group with a single rank.
  ProcessGroup(detail::ProcessGroupPost post, int rank, Gpu* gpu, Duration limit);

  [[nodiscard]] std::int64_t rank() const { return rank_; }
  [[nodiscard]] std::int64_t size() const { return std::max<std::int64_t>(1, std::ssize(post_)); }
  /// Returns this rank's shard of an array whose length is a multiple of `size()`.
  [[nodiscard]] at::Tensor share_of(const at::Tensor& whole) const {
    return whole.view({size(), -1})[rank_];
  }

  /// All-reduce: returns the element-wise sum of `figures` over all ranks.
  std::vector<double> sum(const std::vector<double>& figures);
  /// Returns this rank's shard of the sum of every rank's `whole`. It may overwrite `whole`.
  at::Tensor reduce_scatter(const at::Tensor& whole);
  /// All-gather: each rank contributes its own shard of `whole`, and receives the others in place.
  void all_gather(const at::Tensor& whole);

 private:
  void form_communicator(Gpu& gpu);
  void or_die(const std::function<void()>& collective) const;
  /// All-to-all through the object store. Each other rank is sent the buffer that `parcel_for`
  /// makes for it. The received buffers are passed to the callback `take` in rank order.
  void exchange(const std::function<Ref<Buffer>(int)>& parcel_for,
                const std::function<void(int, const Buffer&)>& take);
  std::vector<std::string> gather_texts(std::string_view own);

  detail::ProcessGroupPost post_;
  int rank_;
  Duration limit_;
  /// One queue per sending rank, of the buffers received from it and not yet consumed.
  std::vector<std::deque<Ref<Buffer>>> arrived_;
  std::unique_ptr<Communicator> communicator_;
};

}  // namespace rlrun::rl

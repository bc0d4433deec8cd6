// The NCCL communicator is non-blocking, so that the caller can time out on a peer and abort.
#include <nccl.h>

#include <algorithm>
#include <thread>
#include <utility>

#include "rl/gpu/cuda/calls.hpp"

namespace rlrun::rl::cuda {
namespace {

/// The maximum number of bytes in one NCCL broadcast call. The timeout applies to each call
/// separately, so a large model does not need a longer timeout.
constexpr std::size_t kBroadcastBucket = std::size_t{256} << 20U;
constexpr std::chrono::microseconds kPollInterval{50};

void check_nccl(ncclResult_t result, const char* what) {
  if (result == ncclSuccess || result == ncclInProgress) return;
  throw Error(std::string("NCCL cannot ") + what + ": " + ncclGetErrorString(result) + "; " +
              ncclGetLastError(nullptr));
}

class NcclCommunicator final : public Communicator {
 public:
  NcclCommunicator(const std::string& id, int rank, int size, Duration limit) : limit_(limit) {
    cudaStream_t stream = nullptr;
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "make a stream");
    stream_.reset(stream);
    cudaEvent_t event = nullptr;
    check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "make an event");
    queued_.reset(event);

    ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
    config.blocking = 0;
    ncclComm_t comm = nullptr;
    const ncclResult_t begun =
        ncclCommInitRankConfig(&comm, size, unpacked<ncclUniqueId>(id), rank, &config);
    comm_.reset(comm);
    await(begun, "form a communicator");
  }

  void broadcast(DeviceBytes bytes) override {
    while (!bytes.empty()) {
      const DeviceBytes bucket = bytes.first(std::min(bytes.size(), kBroadcastBucket));
      broadcast_at_once(bucket);
      bytes = bytes.subspan(bucket.size());
    }
  }

  void broadcast_at_once(DeviceBytes bytes) override {
    follow_torch();
    await(ncclBroadcast(bytes.data(), bytes.data(), bytes.size(), ncclUint8, 0, comm_.get(),
                        stream_.get()),
          "broadcast");
  }

  void all_reduce(DeviceBytes bytes) override {
    follow_torch();
    await(ncclAllReduce(bytes.data(), bytes.data(), bytes.size() / sizeof(float), ncclFloat32,
                        ncclSum, comm_.get(), stream_.get()),
          "sum");
  }

  void reduce_scatter(DeviceBytes whole, DeviceBytes share) override {
    follow_torch();
    await(ncclReduceScatter(whole.data(), share.data(), share.size() / sizeof(float), ncclFloat32,
                            ncclSum, comm_.get(), stream_.get()),
          "sum the gradients");
  }

  void all_gather(DeviceBytes share, DeviceBytes whole) override {
    follow_torch();
    await(ncclAllGather(share.data(), whole.data(), share.size(), ncclUint8, comm_.get(),
                        stream_.get()),
          "gather");
  }

 private:
  /// Makes our stream wait for the default stream, on which LibTorch queues its work.
  void follow_torch() {
    check(cudaEventRecord(queued_.get(), cudaStreamLegacy), "record an event");
    check(cudaStreamWaitEvent(stream_.get(), queued_.get()), "wait for an event");
  }

  /// Returns whether the last NCCL operation has finished. An operation is enqueued on the CUDA
  /// stream only once the communicator no longer reports `ncclInProgress`.
  bool is_done(const char* what) {
    ncclResult_t state = ncclSuccess;
    check_nccl(ncclCommGetAsyncError(comm_.get(), &state), what);
    check_nccl(state, what);
    if (state == ncclInProgress) return false;
    const cudaError_t progress = cudaStreamQuery(stream_.get());
    if (progress != cudaErrorNotReady) check(progress, what);
    return progress == cudaSuccess;
  }

  void await(ncclResult_t begun, const char* what) {
    check_nccl(begun, what);
    Duration waited{};
    for (auto last = std::chrono::steady_clock::now(); !is_done(what);) {
      // Count at most 500 ms per poll toward the timeout. A longer gap means that this process was
      // itself paused, and that time must not count against a peer (guarantee S7).
      const auto now = std::chrono::steady_clock::now();
      waited += std::min<Duration>(now - std::exchange(last, now), std::chrono::milliseconds(500));
      if (waited > limit_) {
        throw Timeout(std::string("NCCL cannot ") + what + ": a peer did not take part in time");
      }
      std::this_thread::sleep_for(kPollInterval);
    }
  }

  Duration limit_;
  std::unique_ptr<CUstream_st, decltype(&cudaStreamDestroy)> stream_{nullptr, cudaStreamDestroy};
  std::unique_ptr<CUevent_st, decltype(&cudaEventDestroy)> queued_{nullptr, cudaEventDestroy};
  std::unique_ptr<ncclComm, decltype(&ncclCommAbort)> comm_{nullptr, ncclCommAbort};
};

}  // namespace

int version_of_nccl() {
  int version = 0;
  check_nccl(ncclGetVersion(&version), "tell its version");
  return version;
}

std::string new_nccl_id() {
  ncclUniqueId id{};
  check_nccl(ncclGetUniqueId(&id), "make an id");
  return packed(id);
}

std::unique_ptr<Communicator> join_nccl(const std::string& id, int rank, int size, Duration limit) {
  return std::make_unique<NcclCommunicator>(id, rank, size, limit);
}

}  // namespace rlrun::rl::cuda

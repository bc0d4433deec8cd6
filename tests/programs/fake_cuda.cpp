// Stands in for librlrun_cuda.so. Its "GPU" is the CPU, and its communicators are folders under
// FAKE_GPUS, in which each rank leaves a file for each operation.
//
// A process that finds FAKE_GPUS/broadcast-GPU for its own GPU, in a broadcast, removes that
// file and raises the signal whose number it held.
#include <rlrun/errors.hpp>

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <set>

#include "base/clock.hpp"
#include "base/ids.hpp"
#include "base/os/environment.hpp"
#include "base/os/files.hpp"
#include "base/text.hpp"
#include "rl/gpu/gpu.hpp"

namespace rlrun::test {
namespace {

namespace fs = std::filesystem;
using rl::DeviceBytes;

std::string own_id() { return *variable("CUDA_VISIBLE_DEVICES"); }
fs::path meeting_place() { return *variable("FAKE_GPUS"); }

void obey_signal_file() {
  const fs::path order = meeting_place() / ("broadcast-" + own_id());
  if (!fs::exists(order)) return;
  const int signal = std::stoi(read_file(order));
  fs::remove(order);
  raise(signal);
}

class FakeCommunicator final : public rl::Communicator {
 public:
  FakeCommunicator(const std::string& id, int rank, int size, Duration limit)
      : folder_(meeting_place() / id), rank_(rank), size_(size), limit_(limit) {
    const std::vector<std::string> gpus = exchange(bytes_of(own_id()));
    if (std::set(gpus.begin(), gpus.end()).size() < gpus.size()) throw Error("duplicate GPU");
  }

  void broadcast(DeviceBytes bytes) override {
    obey_signal_file();
    copy_bytes(bytes_of(exchange(bytes).front()), bytes);
  }

  void broadcast_at_once(DeviceBytes bytes) override { broadcast(bytes); }

  void all_reduce(DeviceBytes bytes) override { sum_into(bytes, bytes, 0); }

  void reduce_scatter(DeviceBytes whole, DeviceBytes share) override {
    sum_into(whole, share, rank_);
  }

  void sum_into(DeviceBytes whole, DeviceBytes share, int index) {
    std::vector<float> sum(share.size() / sizeof(float));
    std::vector<float> part = sum;
    for (const std::string& each : exchange(whole)) {
      std::memcpy(part.data(), each.data() + index * share.size(), share.size());
      std::ranges::transform(sum, part, sum.begin(), std::plus{});
    }
    copy_bytes(std::as_bytes(std::span(sum)), share);
  }

  void all_gather(DeviceBytes share, DeviceBytes whole) override {
    for (const std::string& each : exchange(share)) {
      copy_bytes(bytes_of(each), whole);
      whole = whole.subspan(each.size());
    }
  }

 private:
  std::vector<std::string> exchange(std::span<const std::byte> own) {
    const auto file = [&, round = rounds_++](int rank) {
      return folder_ / (std::to_string(round) + "." + std::to_string(rank));
    };
    replace_file(file(rank_), text_of(own));
    std::vector<std::string> all;
    const TimePoint deadline = deadline_after(limit_);
    for (int rank = 0; rank < size_; ++rank) {
      for (; !fs::exists(file(rank)); usleep(1000)) {
        if (steady_now() > deadline) throw Timeout("a peer did not take part in time");
      }
      all.push_back(read_file(file(rank)));
    }
    return all;
  }

  fs::path folder_;
  int rank_, size_;
  Duration limit_;
  int rounds_ = 0;
};

class FakeGpu final : public rl::Gpu {
 public:
  [[nodiscard]] std::string torch_device() const override { return "cpu"; }
  [[nodiscard]] std::string identity() const override { return own_id(); }
  [[nodiscard]] bool has_bf16() const override { return !variable("FAKE_GPUS_ARE_OLD"); }
  /// By default that of the NCCL which `scripts/setup torch` brings.
  [[nodiscard]] int nccl_version() const override {
    return std::stoi(variable("FAKE_NCCL_VERSION").value_or("22809"));
  }

  Shared allocate_shared(std::size_t bytes) override {
    const auto file = std::make_shared<Fd>(make_memory_file("gpu", std::string(bytes, '\0')));
    void* start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file->get(), 0);
    return {{static_cast<std::byte*>(start), [file, bytes](void* at) { munmap(at, bytes); }},
            file->path()};
  }

  void copy_shared(const std::string& handle, DeviceBytes into) override {
    copy_bytes(bytes_of(read_file(handle)).first(into.size()), into);
  }

  void synchronize() override {}

  std::string new_communicator_id() override {
    std::string id = "communicator-" + std::to_string(random_number());
    id.resize(128, '-');  // As NCCL's, which vLLM checks.
    make_folders(meeting_place() / id);
    return id;
  }

  std::unique_ptr<rl::Communicator> join(const std::string& id, int rank, int size,
                                         Duration limit) override {
    return std::make_unique<FakeCommunicator>(id, rank, size, limit);
  }
};

}  // namespace
}  // namespace rlrun::test

rlrun::rl::Gpu* rlrun_open_gpu() { return new rlrun::test::FakeGpu; }

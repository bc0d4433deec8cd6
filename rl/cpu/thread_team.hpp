// Parallel loops for a forward pass, which has some hundred short ones in a row.
#pragma once

#include <atomic>
#include <cstdint>
#include <thread>
#include <vector>

namespace rlrun::rl::cpu {

class ThreadTeam {
 public:
  /// The caller's thread is one of the `size` members.
  explicit ThreadTeam(std::int64_t size);
  ThreadTeam(const ThreadTeam&) = delete;
  ~ThreadTeam();

  [[nodiscard]] std::int64_t size() const { return std::ssize(helpers_) + 1; }

  /// Calls `body(index, member)` for each index below `count`, and waits for all calls. Members
  /// take indices as they come, so one that has lost its core holds up no work that it has not
  /// begun.
  template <class Body>
  void for_each(std::int64_t count, const Body& body) {
    run(count, &body, [](const void* own, std::int64_t index, std::int64_t member) {
      (*static_cast<const Body*>(own))(index, member);
    });
  }

 private:
  using Invoke = void (*)(const void* body, std::int64_t index, std::int64_t member);

  void run(std::int64_t count, const void* body, Invoke invoke);
  void work(std::int64_t member);
  void help(std::int64_t member);

  const void* body_ = nullptr;
  Invoke invoke_ = nullptr;
  /// The number of indices that nobody has taken. It is negative once the team is to end.
  std::atomic<std::int32_t> untaken_ = 0;
  std::atomic<std::int32_t> unfinished_ = 0;
  std::vector<std::jthread> helpers_;
};

}  // namespace rlrun::rl::cpu

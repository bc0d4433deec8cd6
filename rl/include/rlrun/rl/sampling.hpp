// One step's prompts, on their way through the roles.
#pragma once

#include <rlrun/ref.hpp>
#include <rlrun/rl/data.hpp>

#include <functional>
#include <memory>
#include <optional>

namespace rlrun::rl {

class Collector;

/// The calls for one prompt.
struct Work {
  Ref<Samples> samples;
  Ref<std::vector<double>> rewards;
  std::optional<Ref<Logprobs>> reference{};  ///< Only a KL penalty needs it.
};

/// Starts those calls. It is called again for prompts that replace others, until `collect` returns.
using Recipe = std::function<Work(const Prompt&)>;

/// It must not outlive its `Run`. If it is dropped before `collect`, its calls are cancelled and
/// its prompts are handed out again.
class Sampling {
 public:
  Sampling(Sampling&&) noexcept;
  Sampling& operator=(Sampling&&) noexcept;
  ~Sampling();

  /// Waits for the groups, and gives them their advantages. A prompt whose objects were lost is
  /// done again (R4). One that is overdue, threw, is too old (R1) or has a reward that is not
  /// finite (R6) is dropped, counted and replaced (R3). Throws if a role is gone for good, or if no
  /// prompt succeeds. If a stop is requested meanwhile, the batch is empty.
  Batch collect();

 private:
  friend class Run;
  explicit Sampling(std::unique_ptr<Collector> collector);

  std::unique_ptr<Collector> collector_;
};

}  // namespace rlrun::rl

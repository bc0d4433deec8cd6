// The order of the prompts, and how far a run has got in it.
//
// R3: an index is out, or waits to be handed out, or is settled. Only a commit settles one, so a
// checkpoint's position leaves out exactly the prompts that its steps trained on or dropped.
#pragma once

#include <rlrun/rl/data.hpp>

#include <set>

#include "rl/data/prompt_table.hpp"

namespace rlrun::rl {

struct DataPosition {
  long next = 0;               ///< The first index that was never handed out.
  std::set<long> unsettled{};  ///< Earlier ones that no committed step has used.
};

class PromptLoader {
 public:
  PromptLoader(PromptTable prompts, std::int64_t seed)
      : prompts_(std::move(prompts)), seed_(seed) {}

  /// The earliest prompt that is neither out nor settled.
  Prompt take(long step, long position);
  void give_back(long index);
  /// Settles all that is out for `step`.
  void settle(long step);

  [[nodiscard]] DataPosition position() const;
  void restore(DataPosition position);

 private:
  Prompt at(long index);

  PromptTable prompts_;
  std::int64_t seed_;
  DataPosition waiting_;
  std::map<long, long> out_;  ///< Each index with its step.
  long epoch_ = -1;
  std::vector<std::size_t> order_;  ///< Of `epoch_`.
};

}  // namespace rlrun::rl

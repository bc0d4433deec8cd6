// Prompts by their number, which need not fit into memory.
#pragma once

#include <rlrun/rl/data.hpp>

#include <functional>
#include <memory>

#include "base/fd.hpp"

namespace rlrun::rl {

/// A copy shares the rows.
class PromptTable {
 public:
  explicit PromptTable(std::vector<Prompt> prompts = {});
  /// `file` has a line for each row, as rl/helper/prompts.py writes it. Only their offsets are kept
  /// in memory. `adjust` sees each row that is read.
  PromptTable(Fd file, std::function<void(Prompt&)> adjust);

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] Prompt operator[](std::size_t row) const { return read_(row); }

  /// Those rows, in that order.
  [[nodiscard]] PromptTable select(std::vector<std::size_t> rows) const;
  [[nodiscard]] std::vector<Prompt> to_vector() const;
  /// A checksum of all rows, which does not depend on the format that they came in.
  [[nodiscard]] std::string fingerprint() const;

 private:
  std::size_t size_ = 0;
  std::function<Prompt(std::size_t)> read_;
};

}  // namespace rlrun::rl

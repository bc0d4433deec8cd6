// Prompts by their number, which need not fit into memory.
#pragma once

#include <rlrun/rl/data.hpp>

#include <functional>
#include <memory>

#include "base/os/fd.hpp"

namespace rlrun::rl {

/// A copy shares the rows.
class PromptTable {
 public:
  explicit PromptTable(std::vector<Prompt> prompts = {});
  /// Only the offsets of the records in `file` are kept in memory. `adjust` sees each that is read.
  ///
  /// A record ends in the byte 0xFE, and has 0xFF between its fields; UTF-8 has neither. These are
  /// the text unless there are messages, the answer, the template's arguments, the columns, the
  /// number of messages, and three for each of those and of the completion's.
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

// Random access to a dataset that need not fit into memory.
#pragma once

#include <rlrun/rl/data.hpp>

#include <functional>
#include <memory>

#include "base/os/fd.hpp"

namespace rlrun::rl {

/// A read-only table of prompts, indexed by row. Copies share the rows.
class PromptTable {
 public:
  explicit PromptTable(std::vector<Prompt> prompts = {});
  /// Reads rows from `file` on demand, keeping only their offsets in memory. `adjust` is applied to
  /// each prompt that is read.
  ///
  /// A record ends in the byte 0xFE, and has 0xFF between its fields; neither occurs in UTF-8. The
  /// fields are the text (empty if there are messages), the answer, the chat template's arguments,
  /// the columns, the number of prompt messages, and then the role, content and other fields of
  /// each message of the prompt and of the completion.
  PromptTable(Fd file, std::function<void(Prompt&)> adjust);

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] Prompt operator[](std::size_t row) const { return read_(row); }

  /// Returns a view that has only the given `rows`, in the given order.
  [[nodiscard]] PromptTable select(std::vector<std::size_t> rows) const;
  [[nodiscard]] std::vector<Prompt> to_vector() const;
  /// Returns a checksum of all rows, which does not depend on the dataset's file format.
  [[nodiscard]] std::string fingerprint() const;

 private:
  std::size_t size_ = 0;
  std::function<Prompt(std::size_t)> read_;
};

}  // namespace rlrun::rl

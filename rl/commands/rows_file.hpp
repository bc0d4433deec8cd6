// `RowsFile` writes generations.jsonl, the output of `rlrun generate`, with one line (a row) per
// prompt. An interrupted command resumes after the last complete line.
#pragma once

#include <rlrun/rl/data.hpp>

#include <filesystem>
#include <span>

#include "base/os/fd.hpp"
#include "rl/commands/rows_recipe.hpp"

namespace rlrun::rl {

class RowsFile {
 public:
  static constexpr const char* kName = "generations.jsonl";

  /// Opens generations.jsonl in `folder` to resume it, keeping the lines that are complete. The
  /// file has one line per prompt, starting at prompt number `first`. Throws if the existing lines
  /// were generated with different settings or inputs.
  RowsFile(const std::filesystem::path& folder, long first, const RowsRecipe& recipe);

  /// Concatenates the shards' generations.jsonl files into one file in `folder`. Throws unless the
  /// result has exactly one line for each of the `count` prompts, in order. Also throws if a shard
  /// was generated with different settings or inputs than expected.
  static void merge(const std::vector<std::filesystem::path>& shards, long count,
                    const RowsRecipe& recipe, const std::filesystem::path& folder);

  [[nodiscard]] long next() const { return next_; }
  void add(const Prompt& prompt, std::span<const Episode> answers);
  void sync() const;

 private:
  std::filesystem::path path_;
  long next_;
  Fd file_;
};

}  // namespace rlrun::rl

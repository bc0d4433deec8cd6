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

  /// Opens generations.jsonl in `folder` and keeps its complete lines, one per prompt, which are
  /// numbered from `first`. Throws if they were generated with other settings or inputs.
  RowsFile(const std::filesystem::path& folder, long first, const RowsRecipe& recipe);

  /// Merges the generations.jsonl files of the folders `shards` into one in `folder`. Throws unless
  /// together they have exactly one line for each of the `count` prompts, in order. Also throws if
  /// a shard was generated with settings or inputs other than those in `recipe`.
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

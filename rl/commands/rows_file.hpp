// generations.jsonl, which is its own record of how far `rlrun generate` has got.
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

  /// Keeps the whole rows that the folder has, from `first` on. Throws if they are from another
  /// recipe.
  RowsFile(const std::filesystem::path& folder, long first, const RowsRecipe& recipe);

  /// Joins the files in `shards` into one in `folder`. Throws unless they have each of the `count`
  /// rows once, all from that recipe.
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

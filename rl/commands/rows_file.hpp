// generations.jsonl, which is its own record of how far `rlrun generate` has got.
#pragma once

#include <rlrun/rl/data.hpp>

#include <filesystem>
#include <span>

#include "base/fd.hpp"
#include "rl/config/read_config.hpp"

namespace rlrun::rl {

class RowsFile {
 public:
  static constexpr const char* kName = "generations.jsonl";

  /// Keeps the whole rows that the folder has, from `first` on. Throws if they were made with other
  /// settings or from other prompts.
  RowsFile(const std::filesystem::path& folder, long first, const ResolvedConfig& settings,
           const std::string& prompts);

  [[nodiscard]] long next() const { return next_; }
  void add(const Prompt& prompt, std::span<const Episode> answers);
  void sync() const;

 private:
  void keep_whole_rows();

  std::filesystem::path path_;
  long next_;
  Fd file_;
};

}  // namespace rlrun::rl

// The actor that keeps a search's ledger.
#pragma once

#include <rlrun/rlrun.hpp>

#include <filesystem>

#include "rl/search/search_state.hpp"

namespace rlrun::rl {

/// It writes the file before it answers, so a decision that a trial has heard is never made anew.
class Referee {
 public:
  static constexpr const char* kName = "referee";

  explicit Referee(std::filesystem::path file);

  [[nodiscard]] Ledger ledger() const { return ledger_; }
  bool add(const Result& result);
  void add_crash(long trial);

 private:
  std::filesystem::path file_;
  Ledger ledger_;
};
RLRUN_ACTOR(Referee, ledger, add, add_crash);

}  // namespace rlrun::rl

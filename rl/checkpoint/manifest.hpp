// A checkpoint's manifest.json. docs/checkpoints.md gives the format.
#pragma once

#include "rl/checkpoint/inputs.hpp"
#include "rl/data/prompt_loader.hpp"
#include "rl/model/array_files.hpp"

namespace rlrun::rl {

inline constexpr int kCheckpointFormat = 1;

struct Manifest {
  long step = 0;
  std::int64_t updates = 0;
  DataPosition data{};
  std::string prompts{};  ///< Their fingerprint.
  FileSum base{};
  std::map<std::string, FileSum> files{};
  std::map<std::string, std::string> settings{};
  Inputs inputs{};  ///< The others. Release 0.1 wrote none.
};

/// The checkpoint cannot be used, though an earlier one may be.
struct Damaged : Error {
  using Error::Error;
};

std::string manifest_text(const Manifest& manifest);
/// Throws `Damaged`; or `Error`, if a later release wrote it.
Manifest read_manifest(const std::filesystem::path& path);

}  // namespace rlrun::rl

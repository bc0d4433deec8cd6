// `Manifest` is a checkpoint's manifest.json, which lists its files and marks it as complete.
// docs/checkpoints.md gives the format.
#pragma once

#include "rl/checkpoint/inputs.hpp"
#include "rl/data/prompt_loader.hpp"
#include "rl/model/array_files.hpp"

namespace rlrun::rl {

inline constexpr const char* kManifestFile = "manifest.json";

/// The folder in a checkpoint into which FSDP2 trainers write.
inline constexpr const char* kShardsFolder = "shards";

/// The newest format. It is that of FSDP2 trainers, and the built-in trainer writes format 1.
inline constexpr int kCheckpointFormat = 2;

/// The record that commits a checkpoint: its progress, its files' checksums, and the settings and
/// inputs that produced it.
struct Manifest {
  long step = 0;
  std::int64_t updates = 0;
  DataPosition data{};
  std::string prompts{};  ///< The fingerprint of the training prompts.
  FileSum base{};
  std::map<std::string, FileSum> files{};
  std::map<std::string, std::string> settings{};
  /// The checksums of the run's inputs: the base model, its copy in the run's base/ folder, any
  /// reward model, and the held-out prompts. Manifests written by rlrun 0.1 lack these checksums.
  Inputs inputs{};
  bool is_sharded = false;  ///< Whether FSDP2 trainers wrote the checkpoint.
};

/// The error for a corrupt checkpoint. An earlier one may still be usable.
struct Damaged : Error {
  using Error::Error;
};

std::string manifest_text(const Manifest& manifest);
/// Parses a manifest. Throws `Damaged` if it is corrupt, or `Error` if a later release wrote it.
Manifest read_manifest(const std::filesystem::path& path);

}  // namespace rlrun::rl

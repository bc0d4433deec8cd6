// A model's folder in Hugging Face's format, whose weights rlrun passes on without reading them.
#pragma once

#include <rlrun/rl/assets.hpp>
#include <rlrun/rl/trainer_state.hpp>

#include <filesystem>
#include <map>
#include <optional>

#include "rl/model/model_files.hpp"

namespace rlrun::rl {

/// Writes config.json, with the weights' dtype, and the tokenizer's files.
void write_companions(const std::filesystem::path& folder, const ModelInfo& model, bool bf16);

/// Completes a folder into which the trainers have written weights. The index is written last, so a
/// folder that has one is whole.
void complete_model_folder(const std::filesystem::path& folder, const ModelInfo& model,
                           const std::vector<WrittenWeights>& parts);

/// The name of the file that holds each tensor.
using WeightMap = std::map<std::string, std::string>;

/// Returns a sharded model's index, or nothing if its weights are in one file. Throws if a file is
/// missing.
std::optional<WeightMap> read_weight_map(const std::filesystem::path& folder);

/// Returns the names of the files that hold a model's weights, with their index if there is one.
/// Throws if one is missing.
std::vector<std::string> weight_files_in(const std::filesystem::path& folder);

/// Gives `target` the weights of the model in `source`, as copies. Files of the hub's cache are
/// hard links instead, where the file system allows that.
void link_weights(const std::filesystem::path& source, const std::filesystem::path& target);

/// Returns what `sha256_of_file` does. A large model takes minutes to read, so a process reads an
/// unchanged file only once, by whichever of its hard links.
std::string sha256_of_weight_file(const std::filesystem::path& file);

/// Returns one checksum for all of a model's weight files.
FileSum sum_of_weights(const std::filesystem::path& folder);

}  // namespace rlrun::rl

// Models as Hugging Face stores them.
#pragma once

#include "rl/model/llama_files.hpp"

namespace rlrun::rl {

struct Pretrained {
  ModelConfig model;
  ModelFiles files;
};

/// `named` gives the name and the precision. Throws, naming the cause, for a model that `Llama`
/// would compute wrongly.
Pretrained read_description(const std::filesystem::path& folder, ModelConfig named, Head head);

/// The folder `name`, or else that of the hub's cache. An architecture that cannot run is refused
/// before its weights are downloaded.
std::filesystem::path locate_model(const std::string& name, Head head);

/// The same, but the weights are not downloaded.
std::filesystem::path locate_description(const std::string& name);

/// From one file or shards, as one array in fp32. In rl/torch.
Buckets read_safetensors(const std::filesystem::path& folder, const ModelConfig& model, Head head);

}  // namespace rlrun::rl

// Loads a model in Hugging Face's format from a local folder or from the Hub.
#include "base/hash.hpp"
#include "rl/common/json.hpp"
#include "rl/model/llama_shape.hpp"
#include "rl/model/model_folder.hpp"
#include "rl/model/pretrained.hpp"
#include "rl/model_source/model_source.hpp"

namespace rlrun::rl {
namespace {

/// Unties `lm_head` from the embedding, as transformers does when the files have both tensors and
/// they differ.
void untie_embeddings(ModelFiles& files) {
  json::object settings = json::parse(files.at("config.json")).as_object();
  settings["tie_word_embeddings"] = false;
  files["config.json"] = json::serialize(settings);
}

class PretrainedSource final : public ModelSource {
 public:
  PretrainedSource(std::string name, Head head) : name_(std::move(name)), head_(head) {}

  [[nodiscard]] ModelDefaults defaults() const override {
    return {.max_tokens = 256,
            .lr = 1e-6,
            .sft_lr = 1e-5,
            .gains_from_gpu = true,
            .takes_template_settings = true};
  }

  [[nodiscard]] Phrases phrases() const override {
    return {"Loading " + name_, name_ + " has other weights by now"};
  }

  [[nodiscard]] ModelInfo describe(
      const std::optional<std::filesystem::path>& copy) const override {
    return read_description(copy ? *copy : locate_description(name_), head_);
  }

  [[nodiscard]] LoadedModel load(ModelInfo info, const BackendFactory& backends) const override {
    if (const auto obstacle = why_not_llama(info, head_)) throw Error(*obstacle);
    const std::filesystem::path folder = locate_weights(name_);
    if (head_ == Head::policy && backends.is_wrongly_tied(folder, info))
      untie_embeddings(info.files);
    Buckets weights = backends.read_safetensors(folder, info, head_);
    return {std::move(info), std::move(weights)};
  }

  [[nodiscard]] std::optional<std::filesystem::path> weights_folder() const override {
    return absolute(locate_weights(name_));
  }

  [[nodiscard]] Inputs fingerprint(const std::string& whose, bool may_download) const override {
    if (!may_download && !exists(std::filesystem::path(name_) / "config.json")) return {};
    // Refuse a model that cannot be trained before its weights are downloaded.
    if (!std::filesystem::is_directory(name_)) std::ignore = describe(std::nullopt);
    const std::filesystem::path folder = locate_weights(name_);
    Inputs inputs = companions_in(folder, whose);
    std::string sums;
    for (const auto& file :
         files_matching(folder, exists(folder / kModelFile) ? kModelFile : "*.safetensors")) {
      sums += sha256_of_weight_file(file);
    }
    if (!sums.empty()) inputs[whose + "weights"] = hex_sha256(sums);
    return inputs;
  }

 private:
  std::string name_;
  Head head_;
};

}  // namespace

std::unique_ptr<ModelSource> pretrained_source(const std::string& name, Head head) {
  return std::make_unique<PretrainedSource>(name, head);
}

}  // namespace rlrun::rl

#include "rl/model/tokenizer.hpp"

#include "rl/model/hugging_face_tokenizer.hpp"
#include "rl/model/toy_tokenizer.hpp"

namespace rlrun::rl {

bool can_tokenize(const ModelInfo& model) {
  // A saved copy of the toy model has no tokenizer.json, and is recognized by its vocabulary size.
  return model.has_tokenizer_file() || model.vocabulary_size == kToyVocabularySize;
}

std::unique_ptr<const Tokenizer> make_tokenizer(const ModelInfo& model, const ModelConfig& settings,
                                                const std::vector<std::string>& stop_tokens) {
  return model.has_tokenizer_file() ? hugging_face_tokenizer(model.files, settings, stop_tokens)
                                    : toy_tokenizer(stop_tokens);
}

}  // namespace rlrun::rl

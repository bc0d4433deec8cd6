// Converts between chat messages and tokens, for the built-in model or a Hugging Face model.
#pragma once

#include <rlrun/rl/config.hpp>
#include <rlrun/rl/data.hpp>

#include <memory>

#include "rl/model/toy_tokenizer.hpp"

namespace rlrun::rl {

class PythonProcess;

/// A model's tokenizer and chat template. It is thread-safe. Each `arguments` parameter is a row's
/// chat-template arguments as a JSON object, or empty.
class Tokenizer {
 public:
  /// The tokens that end a turn, and how the generation prompt ends.
  struct Description {
    Tokens ends;   ///< The model's EOS tokens, and the token that closes a turn in its template.
    Tokens stops;  ///< The id of each of the `stop_tokens`.
    bool opens_thought = false;  ///< Whether the generation prompt ends in a tag like `<think>`.
  };

  /// A tokenized chat for SFT.
  struct Example {
    Episode episode;         ///< The chat, with the assistant's turns as the policy's.
    std::string left_out{};  ///< What the chat template omits, such as "tool calls".
  };

  /// Uses the built-in model's vocabulary if `files` has no tokenizer.json.
  explicit Tokenizer(const ModelFiles& files, const ModelConfig& model = {},
                     std::vector<std::string> stop_tokens = {});
  explicit Tokenizer(const Config& config)
      : Tokenizer(config.model_files, config.model, config.sampling.stop_tokens) {}

  [[nodiscard]] Description describe() const;
  /// Tokenizes a chat from its start. If `awaits_reply`, it adds the generation prompt.
  [[nodiscard]] Tokens opening(const std::vector<Message>& messages, bool awaits_reply = true,
                               const std::string& arguments = "") const;
  /// Tokenizes the messages that follow a policy turn that ended in `last_token`, up to and
  /// including the next generation prompt.
  [[nodiscard]] Tokens reply(const std::vector<Message>& messages, std::int32_t last_token,
                             const std::string& arguments = "") const;
  /// Tokenizes a whole chat, exactly as the chat template renders it (R9).
  [[nodiscard]] Example example(const std::vector<Message>& messages,
                                const std::string& arguments = "") const;
  /// Decodes each turn. Special tokens are kept, except for the one that ends the turn.
  [[nodiscard]] std::vector<std::string> texts_of(const std::vector<Tokens>& turns) const;

 private:
  std::vector<std::string> stop_tokens_;
  std::shared_ptr<PythonProcess> helper_;
};

}  // namespace rlrun::rl

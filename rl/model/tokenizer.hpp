// Converts between chat messages and tokens.
#pragma once

#include <rlrun/rl/assets.hpp>
#include <rlrun/rl/data.hpp>

#include <memory>

namespace rlrun::rl {

using Tokens = std::vector<std::int32_t>;

/// A model's tokenizer and chat template. It is thread-safe. Each `arguments` parameter holds a
/// dataset example's keyword arguments for the chat template as a JSON object, or is empty.
class Tokenizer {
 public:
  /// What the tokenizer and chat template tell about a model: which tokens end a turn, and whether
  /// a reply starts inside a reasoning block.
  struct Description {
    Tokens ends;   ///< The model's EOS tokens, and the token that closes a turn in its template.
    Tokens stops;  ///< The token id of each string in the setting `stop_tokens`.
    bool opens_thought = false;  ///< Whether the generation prompt ends in a tag like `<think>`.
  };

  /// A tokenized chat for SFT.
  struct Example {
    /// The chat's turns. The assistant's have `from_policy` set, so they are trained on.
    Episode episode;
    /// The kind of content that the chat template dropped from this chat, such as "tool calls".
    std::string left_out{};
  };

  virtual ~Tokenizer() = default;

  [[nodiscard]] virtual Description describe() const = 0;
  /// Tokenizes a chat from its start. If `awaits_reply`, it adds the generation prompt.
  [[nodiscard]] virtual Tokens opening(const std::vector<Message>& messages, bool awaits_reply,
                                       const std::string& arguments) const = 0;
  /// Tokenizes the messages that follow a policy turn that ended in `last_token`, up to and
  /// including the next generation prompt.
  [[nodiscard]] virtual Tokens reply(const std::vector<Message>& messages, std::int32_t last_token,
                                     const std::string& arguments) const = 0;
  /// Tokenizes a whole chat, exactly as the chat template renders it (guarantee R9).
  [[nodiscard]] virtual Example example(const std::vector<Message>& messages,
                                        const std::string& arguments) const = 0;
  /// Decodes each turn. Special tokens are kept, except for the one that ends the turn.
  [[nodiscard]] virtual std::vector<std::string> texts_of(
      const std::vector<Tokens>& turns) const = 0;
};

/// Returns whether `make_tokenizer` has a tokenizer for the model.
bool can_tokenize(const ModelInfo& model);

/// Returns the tokenizer in the model's files, or the toy model's if they have none.
std::unique_ptr<const Tokenizer> make_tokenizer(const ModelInfo& model, const ModelConfig& settings,
                                                const std::vector<std::string>& stop_tokens = {});

}  // namespace rlrun::rl

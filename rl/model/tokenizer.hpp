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
  /// Facts about a model that are derived from its tokenizer and chat template: which tokens end a
  /// reply, and whether a reply starts inside a reasoning block.
  struct Description {
    Tokens ends;   ///< The model's EOS tokens, plus the chat template's end-of-message token.
    Tokens stops;  ///< The token id of each stop string that the user configured.
    bool opens_thought = false;  ///< Whether the generation prompt ends in a tag like `<think>`.
  };

  /// A tokenized chat for SFT.
  struct Example {
    /// The chat's tokenized turns. Assistant turns are marked as policy output, so they are trained
    /// on.
    Episode episode;
    /// Names the kind of content, such as "tool calls", that the chat template left out when it
    /// rendered this chat.
    std::string left_out{};
  };

  virtual ~Tokenizer() = default;

  [[nodiscard]] virtual Description describe() const = 0;
  /// Tokenizes a chat from its start. If `awaits_reply`, it adds the generation prompt.
  [[nodiscard]] virtual Tokens opening(const std::vector<Message>& messages, bool awaits_reply,
                                       const std::string& arguments) const = 0;
  /// Tokenizes the messages that follow a model reply, and appends the generation prompt for the
  /// next reply. `last_token` is the final token of the preceding reply.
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

/// Loads the tokenizer from the model's files. If the files include no tokenizer, returns that of
/// the built-in toy model.
std::unique_ptr<const Tokenizer> make_tokenizer(const ModelInfo& model, const ModelConfig& settings,
                                                const std::vector<std::string>& stop_tokens = {});

}  // namespace rlrun::rl

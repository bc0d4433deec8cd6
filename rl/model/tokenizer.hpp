// Between messages and tokens, for the built-in model or one from Hugging Face.
#pragma once

#include <rlrun/rl/config.hpp>
#include <rlrun/rl/data.hpp>

#include <memory>

#include "rl/model/tokens.hpp"

namespace rlrun::rl {

class PythonProcess;

/// Any thread may use it. Each `arguments` is a row's JSON object for the chat template, or empty.
class Tokenizer {
 public:
  struct Description {
    Tokens ends;   ///< The model's own, with the one that closes a turn in its template.
    Tokens stops;  ///< One for each of the `stop_tokens`.
    bool opens_thought = false;
  };

  struct Example {
    Episode episode;         ///< The assistant's turns are the policy's.
    std::string left_out{};  ///< What the template does not write, such as "tool calls".
  };

  /// Without a tokenizer.json it is the built-in model's.
  explicit Tokenizer(const ModelFiles& files, const ModelConfig& model = {},
                     std::vector<std::string> stop_tokens = {});
  explicit Tokenizer(const Config& config)
      : Tokenizer(config.model_files, config.model, config.sampling.stop_tokens) {}

  [[nodiscard]] Description describe() const;
  /// A conversation from its start, up to where the policy goes on if it `awaits_reply`.
  [[nodiscard]] Tokens opening(const std::vector<Message>& messages, bool awaits_reply = true,
                               const std::string& arguments = "") const;
  /// What follows a turn of the policy's that ended in `last_token`, up to its next.
  [[nodiscard]] Tokens reply(const std::vector<Message>& messages, std::int32_t last_token,
                             const std::string& arguments = "") const;
  /// A whole conversation, in the tokens that the template gives for it (R9).
  [[nodiscard]] Example example(const std::vector<Message>& messages,
                                const std::string& arguments = "") const;
  /// With special tokens, but for the one that ends the turn.
  [[nodiscard]] std::vector<std::string> texts_of(const std::vector<Tokens>& turns) const;

 private:
  std::vector<std::string> stop_tokens_;
  std::shared_ptr<PythonProcess> helper_;
};

}  // namespace rlrun::rl

// Between messages and tokens, for the built-in model or one from Hugging Face.
#pragma once

#include <rlrun/rl/config.hpp>
#include <rlrun/rl/data.hpp>

#include <memory>

#include "rl/model/tokens.hpp"

namespace rlrun::rl {

class Helper;

/// Any thread may use it.
class Tokenizer {
 public:
  /// Without a tokenizer.json it is the built-in model's.
  explicit Tokenizer(const ModelFiles& files);

  /// A conversation from its start, up to where the policy goes on if it `awaits_reply`.
  [[nodiscard]] Tokens opening(const std::vector<Message>& messages,
                               bool awaits_reply = true) const;
  /// What follows a turn of the policy's that ended in `last_token`, up to its next.
  [[nodiscard]] Tokens reply(const std::vector<Message>& messages, std::int32_t last_token) const;
  /// As a turn of the policy's, with the token that ends it.
  [[nodiscard]] Tokens answer(const std::string& text) const;
  /// Without special tokens.
  [[nodiscard]] std::vector<std::string> texts_of(const std::vector<Tokens>& turns) const;
  /// Its own, and one for each of `stops`.
  [[nodiscard]] Tokens end_tokens(const std::vector<std::string>& stops) const;

 private:
  std::shared_ptr<Helper> helper_;
};

}  // namespace rlrun::rl

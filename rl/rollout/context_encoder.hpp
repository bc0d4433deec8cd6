#pragma once

#include "rl/model/tokenizer.hpp"

namespace rlrun::rl {

/// Tokenizes the messages that the environment adds to an episode. The results are cached, since
/// the episodes of one prompt mostly have the same messages.
class ContextEncoder {
 public:
  /// Both arguments must outlive this object.
  ContextEncoder(const std::string& system_prompt, const Tokenizer& tokenizer)
      : system_prompt_(system_prompt), tokenizer_(tokenizer) {}

  /// Returns all tokens of the episode's last branch. The chat template renders consecutive
  /// messages from the environment together, so their tokens are all stored with the last of them.
  Tokens context_of(Episode& episode);

  [[nodiscard]] const Tokenizer& tokenizer() const { return tokenizer_; }

 private:
  const Tokens& encode_once(const std::vector<Message>& messages, std::int32_t last_token,
                            const std::string& arguments);

  const std::string& system_prompt_;
  const Tokenizer& tokenizer_;
  std::map<std::vector<std::string>, Tokens> known_;
};

}  // namespace rlrun::rl

#include "rl/model/hugging_face_tokenizer.hpp"

#include "rl/common/json.hpp"
#include "rl/python/python_process.hpp"

namespace rlrun::rl {
namespace {

/// Returns each message as [role, content, fields]. `fields` stays unparsed JSON text, so that the
/// chat template gets any numbers exactly as the dataset spells them.
json::array triples_of(const std::vector<Message>& messages) {
  json::array list;
  for (const auto& [role, content, fields] : messages) {
    list.push_back(json::array{role, content, fields});
  }
  return list;
}

class HuggingFaceTokenizer final : public Tokenizer {
 public:
  HuggingFaceTokenizer(const ModelFiles& files, const ModelConfig& settings,
                       const std::vector<std::string>& stop_tokens)
      : helper_(PythonProcess::Call{"chat.load",
                                    {{"files", json::value_from(files)},
                                     {"arguments", settings.chat_template_kwargs},
                                     {"date", settings.date},
                                     {"stop_tokens", json::value_from(stop_tokens)}}}) {}

  [[nodiscard]] Description describe() const override {
    const json::value found = helper_.call({"chat.describe", {}});
    return {json::value_to<Tokens>(found.at("ends")), json::value_to<Tokens>(found.at("stops")),
            found.at("opens_thought").as_bool()};
  }

  [[nodiscard]] Tokens opening(const std::vector<Message>& messages, bool awaits_reply,
                               const std::string& arguments) const override {
    return json::value_to<Tokens>(helper_.call({"chat.opening",
                                                {{"messages", triples_of(messages)},
                                                 {"awaits_reply", awaits_reply},
                                                 {"arguments", arguments}}}));
  }

  [[nodiscard]] Tokens reply(const std::vector<Message>& messages, std::int32_t last_token,
                             const std::string& arguments) const override {
    return json::value_to<Tokens>(helper_.call({"chat.reply",
                                                {{"messages", triples_of(messages)},
                                                 {"last_token", last_token},
                                                 {"arguments", arguments}}}));
  }

  [[nodiscard]] Example example(const std::vector<Message>& messages,
                                const std::string& arguments) const override {
    const json::value found = helper_.call(
        {"examples.encode", {{"messages", triples_of(messages)}, {"arguments", arguments}}});
    const auto tokens = json::value_to<Tokens>(found.at("tokens"));
    Example example{{}, json::value_to<std::string>(found.at("left_out"))};
    auto next = tokens.begin();
    const auto add_up_to = [&](std::int64_t end, bool from_policy) {
      if (tokens.begin() + end <= next) return;
      example.episode.turns.push_back(
          {.from_policy = from_policy, .tokens = {next, tokens.begin() + end}});
      next = tokens.begin() + end;
    };
    for (const json::value& turn : found.at("turns").as_array()) {
      add_up_to(turn.at(0).as_int64(), false);
      add_up_to(turn.at(1).as_int64(), true);
    }
    add_up_to(std::ssize(tokens), false);
    return example;
  }

  [[nodiscard]] std::vector<std::string> texts_of(const std::vector<Tokens>& turns) const override {
    return json::value_to<std::vector<std::string>>(
        helper_.call({"chat.decode", {{"turns", json::value_from(turns)}}}));
  }

 private:
  mutable PythonProcess helper_;
};

}  // namespace

std::unique_ptr<const Tokenizer> hugging_face_tokenizer(
    const ModelFiles& files, const ModelConfig& settings,
    const std::vector<std::string>& stop_tokens) {
  return std::make_unique<HuggingFaceTokenizer>(files, settings, stop_tokens);
}

}  // namespace rlrun::rl

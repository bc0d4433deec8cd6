// Conversations in real chat templates, against transformers itself.
#include <rlrun/rl/trainer.hpp>

#include <fmt/format.h>

#include "base/os/files.hpp"
#include "base/process/captured.hpp"
#include "driver/driver.hpp"
#include "rl/common/json.hpp"
#include "rl/data/examples.hpp"
#include "rl/data/prompts.hpp"
#include "rl/models.hpp"
#include "support/training.hpp"

namespace rlrun::test {
namespace {

using TokensAndMask = std::pair<rl::Tokens, std::vector<bool>>;

TokensAndMask flat(const rl::Episode& episode) {
  TokensAndMask both;
  for (const rl::Turn& turn : episode.turns) {
    both.first.insert(both.first.end(), turn.tokens.begin(), turn.tokens.end());
    both.second.resize(both.first.size(), turn.from_policy);
  }
  return both;
}

rl::Config sft_config(const std::string& model, const std::string& rows) {
  return {.model = {model},
          .sampling = {.env = "none"},
          .trainer = {.kl = 0, .loss = rl::Loss::supervised},
          .task = {rows}};
}

rl::PromptTable rows_of(const rl::Config& config) {
  return rl::load_prompts(rl::DataSettings::of(config)).training;
}

void compare_with_transformers(const std::string& model, const boost::json::value& wanted) {
  const rl::Config config = sft_config(model, model + "/chats.jsonl");
  const rl::RunAssets assets = assets_for(config);
  rl::Metrics figures;
  const rl::Batch batch =
      rl::Examples::of(config, assets.model).batch_of(rows_of(config).to_vector(), figures, "");
  const auto chats = boost::json::value_to<std::vector<TokensAndMask>>(wanted.at("chats"));
  ASSERT_EQ(batch.groups.size(), chats.size());
  for (std::size_t row = 0; row < chats.size(); ++row) {
    const TokensAndMask found = flat(batch.groups[row].samples.episodes.at(0));
    ASSERT_TRUE(found.first == chats[row].first) << "the tokens of row " << row;
    ASSERT_TRUE(found.second == chats[row].second) << "the mask of row " << row;
  }
  rl::Trainer trainer(config, assets);
  trainer.load({}, {});
  EXPECT_NEAR(trainer.loss(batch), wanted.at("loss").as_double(), 1e-4);
  EXPECT_THAT(assets.model.end_tokens, testing::Contains(wanted.at("closing").as_int64()));
  const auto listed = boost::json::parse(assets.model.files.at("generation_config.json"));
  EXPECT_THAT(listed.at("eos_token_id").as_array(), testing::Contains(wanted.at("closing")));
}

TEST(RandomChats, R9_TheirTokensAndTheirLossAreTransformers) {
  const User user;
  ASSERT_THAT(user.run({in_cache("transformers/bin/python"),
                        SOURCE_DIR "/tests/rl/transformers/random_chats.py", "."}),
              ExitsWith(0));
  const boost::json::object all = rl::read_json_object(user.folder / "expected.json");
  EXPECT_EQ(all.size(), 22);
  for (const auto& [name, wanted] : all) {
    SCOPED_TRACE(name);
    compare_with_transformers(user.folder / std::string(name), wanted);
  }
}

/// A model over bytes, with a template of the test's.
class Template : public testing::Test {
 protected:
  [[nodiscard]] rl::Config config_with(const std::string& source,
                                       const std::string& row = "") const {
    std::filesystem::copy(references() / "qwen3", folder_.path(),
                          std::filesystem::copy_options::overwrite_existing |
                              std::filesystem::copy_options::recursive);
    folder_.write("chat_template.jinja", source);
    return sft_config(folder_.path(), folder_.write("row.jsonl", row));
  }

  /// The example of that row, with brackets around what is trained on.
  [[nodiscard]] std::string example(const std::string& source, const std::string& row) {
    const rl::Config config = config_with(source, row);
    const rl::ModelInfo model = rl::describe_base_model({config.model});
    const rl::Batch batch =
        rl::Examples::of(config, model).batch_of(rows_of(config).to_vector(), figures_, "");
    std::string text;
    for (rl::Turn turn : batch.groups.at(0).samples.episodes.at(0).turns) {
      turn.tokens.push_back(model.end_tokens.front());  // Only that one is left out.
      const std::string own =
          rl::make_tokenizer(model, config.model)->texts_of({turn.tokens}).front();
      text += turn.from_policy ? fmt::format("[{}]", own) : own;
    }
    return text;
  }

  Scratch folder_;
  rl::Metrics figures_;
};

constexpr const char* kPlainTemplate =
    "{% for m in messages %}{{ m.role[0] }}:{{ m.content }}</s>{% endfor %}"
    "{% if add_generation_prompt %}a:{% endif %}";

TEST_F(Template, AChatIsLearntAsItsRowMeansIt) {
  const std::map<std::string, std::string> rows{
      {R"({"messages": [{"role": "user", "content": [{"type": "text", "text": "b"}]},
           {"role": "assistant", "content": "c</s>d"}, {"role": "user", "content": "e"}]})",
       "u:b</s>a:[c</s>d</s>]u:e</s>"},
      {R"({"answer": "4", "prompt": [{"role": "user", "content": "b"},
           {"role": "assistant", "content": "c", "weight": 0}, {"role": "user", "content": "d"},
           {"role": "assistant", "content": "So 4"}]})",
       "u:b</s>a:c</s>u:d</s>a:[So 4</s>]"},
      {R"({"prompt": "b", "messages": [{"role": "user", "content": "b"},
           {"role": "assistant", "content": "c", "tool_calls": null}]})",
       "u:b</s>a:[c</s>]"}};
  for (const auto& [row, wanted] : rows) {
    std::string line = row;
    std::erase(line, '\n');
    EXPECT_EQ(example(kPlainTemplate, line), wanted);
  }
}

TEST_F(Template, ArgumentsThatAreJsonAlreadyAreNotEncodedTwice) {
  EXPECT_EQ(
      example(
          "{% for m in messages %}{{ m.content }}{% for c in m.tool_calls %}"
          "{{ c.function.name }}{{ c.function.arguments | tojson }}{% endfor %}</s>{% endfor %}",
          R"({"prompt": "b", "completion": [{"role": "assistant", "content": null, )"
          R"("tool_calls": [{"function": {"name": "f", "arguments": "{\"x\": 0.1}"}}]}]})"),
      R"(b</s>[f{"x": 0.1}</s>])");
}

TEST_F(Template, OpenAisEarlierCallsAndOtherNamesOfRolesAreNotLost) {
  const std::string source =
      "{% for m in messages if m.role in ['system', 'user', 'assistant'] %}{{ m.content }}"
      "{% for c in m.tool_calls %}{{ c.function.name }}{% endfor %}</s>{% endfor %}";
  EXPECT_EQ(
      example(
          source,
          R"({"messages": [{"role": "developer", "content": "a"}, {"role": "human", "content": "b"}, )"
          R"({"role": "assistant", "function_call": {"name": "f"}}, {"role": "function", "content": "c"}]})"),
      "a</s>b</s>[f</s>]");
  EXPECT_EQ(figures_.at("left_out_share"), 1);
}

TEST_F(Template, ALastTurnThatItLeavesOpenIsClosedAndWhatItLeavesOutIsCounted) {
  EXPECT_EQ(
      example(
          "{% for m in messages %}{{ m.role[0] }}:{{ m.content }};{% endfor %}"
          "{% if add_generation_prompt %}a:{% endif %}",
          R"({"prompt": "b", "completion": [{"role": "assistant", "content": "c", "reasoning": "hm"}]})"),
      "u:b;a:[c;</s>]");
  EXPECT_EQ(figures_.at("left_out_share"), 1);
}

TEST_F(Template, ItGetsTheRunsArgumentsAndItsDate) {
  rl::Config config =
      config_with("{{ strftime_now('%d %b') }} {{ think }}{{ '<think>' if think }}");
  const rl::ModelInfo model = rl::describe_base_model({config.model});
  const auto opening = [&](const std::string& arguments) {
    const auto tokenizer = rl::make_tokenizer(model, config.model);
    return tokenizer->texts_of({tokenizer->opening({{"user", "a"}}, true, arguments)}).front();
  };
  config.model.date = "2020-02-03";
  config.model.chat_template_kwargs = R"({"think": true})";
  EXPECT_EQ(opening(""), "03 Feb True<think>");
  EXPECT_EQ(opening(R"({"think": false})"), "03 Feb False");
  EXPECT_TRUE(rl::make_tokenizer(model, config.model)->describe().opens_thought);
  config.model.chat_template_kwargs = R"({"thnik": true})";
  EXPECT_THAT(error_of<Error>([&] { opening(""); }),
              HasSubstr("'thnik', which the model's chat template does not use"));
}

TEST_F(Template, WithNothingLeftToLearnFromARunIsRefused) {
  rl::Config config = config_with(kPlainTemplate, R"({"prompt": "A long prompt", "answer": "c"})");
  config.seq_len = 8;
  const rl::ModelInfo model = rl::describe_base_model({config.model});
  EXPECT_THAT(error_of<Error>([&] {
                rl::Examples::of(config, model).require_something_to_learn(rows_of(config), 0, 100);
              }),
              HasSubstr("the prompt alone fills the 8 tokens of seq_len"));
}

}  // namespace
}  // namespace rlrun::test

// Hugging Face models, against transformers itself.
#include "rl/model/pretrained.hpp"

#include <boost/algorithm/string/replace.hpp>

#include "base/os/files.hpp"
#include "driver/driver.hpp"
#include "rl/common/messages.hpp"
#include "rl/decoders.hpp"
#include "rl/models.hpp"
#include "rl/rewards/rewards.hpp"
#include "rl/rollout/turns.hpp"
#include "rl/torch/model/buckets.hpp"
#include "rl/torch/model/device.hpp"
#include "support/training.hpp"

namespace rlrun::test {
namespace {

boost::json::value expected(const std::string& key) {
  return boost::json::parse(read_file(references() / "expected.json")).at(key);
}

std::vector<rl::Message> chat(std::size_t index) {
  std::vector<rl::Message> messages;
  const boost::json::value all = expected("chats");
  for (const auto& each : all.at(index).as_array()) {
    messages.push_back(
        {std::string(each.at("role").as_string()), std::string(each.at("content").as_string())});
  }
  return messages;
}

class Pretrained : public testing::TestWithParam<std::string> {
 protected:
  rl::RunAssets found_ = assets_for(
      {.model = {GetParam() == "smollm" ? kSmolLm : (references() / GetParam()).string()}});
  std::unique_ptr<const rl::Tokenizer> tokenizer_ = rl::make_tokenizer(found_.model, {});
  std::vector<rl::Tokens> rows_ =
      boost::json::value_to<std::vector<rl::Tokens>>(expected(GetParam()));

  /// The second chat with one more answer, as SFT takes it.
  void check_example() const {
    std::vector<rl::Message> messages = chat(1);
    messages.push_back({"assistant", "Bye."});
    const rl::Episode example = tokenizer_->example(messages, "").episode;
    ASSERT_EQ(example.turns.size(), 5);
    rl::Tokens context;
    for (const rl::Turn& turn : std::span(example.turns).first(3)) {
      context.insert(context.end(), turn.tokens.begin(), turn.tokens.end());
    }
    EXPECT_EQ(context, rows_[1]);
    EXPECT_THAT(found_.model.end_tokens, testing::Contains(example.turns[3].tokens.back()));
    for (std::size_t turn = 0; turn < 4; ++turn) {
      EXPECT_EQ(example.turns[turn].from_policy, turn % 2 == 1);
    }
  }

  /// The second chat, played as an episode whose first turn says what the chat's assistant does.
  [[nodiscard]] rl::Tokens played() const {
    const std::vector<rl::Message> messages = chat(1);
    const rl::TurnSettings settings{"Be brief.", 20, found_.model.context, found_.model.end_tokens};
    rl::Episode episode{{{.messages = {messages[1]}}}};
    rl::Tokens context;
    const auto say_hello = [&](const std::vector<rl::Request>& requests) {
      context = requests[0].context;
      const auto rest = std::span(rows_[1]).subspan(context.size());
      const rl::Tokens tokens =
          rest.empty() ? found_.model.end_tokens : rl::Tokens(rest.begin(), rest.end());
      return std::vector<rl::Turn>{
          {.tokens = tokens, .logprobs = std::vector<float>(tokens.size())}};
    };
    rl::add_turns({&episode}, settings, *tokenizer_, 0, say_hello);
    EXPECT_EQ(episode.turns.back().text, "Hello.");
    for (const std::size_t index : {3, 4}) episode.turns.push_back({.messages = {messages[index]}});
    rl::add_turns({&episode}, settings, *tokenizer_, 0, say_hello);
    EXPECT_FALSE(episode.truncated);
    return context;
  }
};

TEST_P(Pretrained, TokensAndLogitsAgreeWithTransformers) {
  EXPECT_THAT(rows_, ElementsAre(tokenizer_->opening(chat(0), true, ""),
                                 tokenizer_->opening(chat(1), true, "")));
  EXPECT_EQ(played(), rows_[1]);
  check_example();

  const rl::LlamaShape shape = rl::llama_shape_of(found_.model);
  const at::Tensor weights =
      rl::load_array(found_.base, at::kFloat, rl::llama_size(shape), at::kFloat);
  const rl::Llama model(shape, weights);
  const at::Tensor theirs =
      rl::view_of(rl::read_array(references() / (GetParam() + ".logits")).array.at(0).get(),
                  at::kFloat)
          .view({-1, shape.vocabulary_size});
  const rl::Packing packing(rows_, at::kCPU);
  rl::Indices all = packing.nodes[0];
  all.insert(all.end(), packing.nodes[1].begin(), packing.nodes[1].end());
  const auto gap = model.forward(packing, all).sub(theirs).abs().max().item<double>();
  EXPECT_LT(gap, 1e-3);
  std::printf("The logits are at most %g apart\n", gap);

  // The engine's greedy token after each prefix of the two rows.
  std::vector<rl::Request> requests;
  for (const rl::Tokens& row : rows_) {
    for (auto end = row.begin(); end != row.end();)
      requests.push_back({{row.begin(), ++end}, 1, 0, 0});
  }
  const at::Tensor logprobs = theirs.log_softmax(-1);
  for (const auto& decoder : {cpu_decoder(shape, weights), tensor_decoder(shape, weights)}) {
    for (std::int64_t at = 0; const rl::Turn& turn : rl::generate(*decoder, requests, {})) {
      EXPECT_NEAR(turn.logprobs.at(0), logprobs[at][turn.tokens.at(0)].item<double>(), 1e-3);
      EXPECT_NEAR(turn.logprobs.at(0), logprobs[at++].max().item<double>(), 1e-3);
    }
  }
}
INSTANTIATE_TEST_SUITE_P(Models, Pretrained,
                         testing::Values("smollm", "qwen2", "qwen3", "llama3", "own_head",
                                         "only_head"),
                         [](const auto& info) { return info.param; });

TEST(RewardModel, AgreesWithTransformers) {
  const rl::Config config{.sampling = {.env = "reward-model"}};
  const auto source = rl::pretrained_source(references() / "reward", rl::Head::critic);
  const rl::RunAssets assets{.reward_model =
                                 source->load(source->describe({}), rl::torch_backends())};
  const std::vector<rl::Message> messages = chat(1);
  const rl::Episode episode{{{.messages = {messages[0], messages[1]}},
                             {.from_policy = true, .text = messages[2].content}}};
  EXPECT_NEAR(rl::BuiltInReward(config, assets).score({}, episode), expected("reward").as_double(),
              1e-4);
}

TEST(ModelFolder, WhatWouldBeComputedWronglyIsRefusedByName) {
  const Scratch folder;
  std::filesystem::copy(references() / "qwen3", folder.path());
  const auto original = boost::json::parse(read_file(folder / "config.json")).as_object();
  const auto load = [&] {
    const auto source = rl::model_source(folder.path());
    std::ignore = source->load(source->describe({}), rl::torch_backends());
  };
  const std::map<std::string, std::string> cases{
      {R"({"model_type": "qwen3_moe", "architectures": ["Qwen3MoeForCausalLM"]})",
       "no architecture 'Qwen3MoeForCausalLM'"},
      {R"({"architectures": ["Qwen3ForSequenceClassification"]})", "not a causal language model"},
      {R"({"rope_scaling": {"type": "yarn", "factor": 4}})", "no rope scaling 'yarn'"},
      {R"({"use_sliding_window": true})", "no 'use_sliding_window'"},
      {R"({"quantization_config": {"bits": 4}})", "is quantized"},
      {R"({"hidden_size": "64"})", "'hidden_size' cannot be"},
      {R"({"intermediate_size": 95})", "gate_proj.weight in the shape [96,64]"},
      {R"({"num_hidden_layers": 3})", "has no model.layers.2."}};
  for (const auto& [change, message] : cases) {
    auto config = boost::json::parse(change).as_object();
    config.insert(original.begin(), original.end());
    folder.write("config.json", boost::json::serialize(config));
    EXPECT_THAT(error_of<Error>(load), HasSubstr(message));
  }
  folder.write("config.json", "\xef\xbb\xbf" + boost::json::serialize(original) + "\r\n");
  load();
  std::filesystem::resize_file(folder / "model.safetensors", 100'000);
  EXPECT_THAT(error_of<Error>(load), HasSubstr("is cut short"));
  folder.write("model.safetensors",
               boost::replace_all_copy(read_file(folder / "model.safetensors"), "dtype", "xtype"));
  EXPECT_THAT(error_of<Error>(load), HasSubstr("without its dtype"));
  folder.write("model.safetensors", "version of a pointer\n");
  EXPECT_THAT(error_of<Error>(load), HasSubstr("git lfs pull"));
  std::filesystem::remove(folder / "tokenizer.json");
  EXPECT_THAT(error_of<Error>(load), HasSubstr("has no tokenizer.json"));
}

}  // namespace
}  // namespace rlrun::test

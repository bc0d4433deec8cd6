// Against TRL's trainers, and veRL's and prime-rl's functions. trl/make_expected.py made the
// figures.
#include <rlrun/rl/advantages.hpp>

#include <boost/json.hpp>

#include "base/os/files.hpp"
#include "rl/algorithms/group_filter.hpp"
#include "rl/algorithms/reward_shaping.hpp"
#include "rl/models.hpp"
#include "rl/torch/model/policy.hpp"
#include "rl/torch/trainer/objective.hpp"
#include "support/basics.hpp"

namespace rlrun::test {
namespace {

constexpr double kTolerance = 1e-5;

class Trl : public testing::TestWithParam<std::size_t> {
 protected:
  template <class T>
  [[nodiscard]] T given(const char* key) const {
    const boost::json::value& own = all_.at("cases").at(GetParam());
    const boost::json::value& model = all_.at("model");
    return boost::json::value_to<T>((own.as_object().contains(key)     ? own
                                     : model.as_object().contains(key) ? model
                                                                       : all_)
                                        .at(key));
  }

  [[nodiscard]] rl::Config config() const {
    const auto loss = std::ranges::find(rl::kLossNames, given<std::string>("loss_type"));
    const std::map<std::string, rl::Advantage> estimators{
        {"group", rl::Advantage::group_std},
        {"none", rl::Advantage::group_mean},
        {"rloo", rl::Advantage::rloo},
        {"reinforce_plus_plus", rl::Advantage::reinforce_pp},
        {"reinforce_plus_plus_baseline", rl::Advantage::reinforce_pp_baseline}};
    const std::map<std::string, rl::Correction> corrections{{"token", rl::Correction::token},
                                                            {"sequence", rl::Correction::sequence},
                                                            {"none", rl::Correction::none}};
    return {.toy = {.layers = given<long>("layers"),
                    .hidden_size = given<long>("hidden_size"),
                    .heads = given<long>("heads"),
                    .kv_heads = given<long>("kv_heads"),
                    .intermediate_size = given<long>("intermediate_size")},
            .sampling = {.max_tokens = given<long>("max_tokens"),
                         .temperature = given<double>("temperature")},
            .trainer = {.kl = given<double>("kl"),
                        .loss = static_cast<rl::Loss>(loss - rl::kLossNames.begin()),
                        .clip_high = given<double>("clip_high"),
                        .correction = corrections.at(given<std::string>("correction")),
                        .epochs = 2,
                        .micro_batch_size = 3,
                        .critic = {.gamma = given<double>("gamma")},
                        .advantage = estimators.at(given<std::string>("estimator")),
                        .entropy = given<double>("entropy"),
                        .masks_correction = given<std::string>("mode") == "mask"}};
  }

  [[nodiscard]] rl::Batch batch() const {
    using Rows = std::vector<std::vector<std::int32_t>>;
    rl::Batch batch{0, {{}, {}}};
    for (std::size_t i = 0; i < 8; ++i) {
      rl::Experience& group = batch.groups[i / 4];
      group.samples.episodes.push_back({{{.tokens = given<Rows>("prompts")[i]},
                                         {.from_policy = true,
                                          .tokens = given<Rows>("answers")[i],
                                          .logprobs = given<rl::Logprobs>("sampled")[i]}}});
      group.rewards.push_back(given<std::vector<double>>("rewards")[i]);
      group.reference.push_back(given<rl::Logprobs>("reference")[i]);
    }
    rl::give_advantages(batch, config().sampling, config().trainer.advantage, 0);
    return batch;
  }

 private:
  boost::json::value all_ = boost::json::parse(read_file(SOURCE_DIR "/tests/rl/trl/expected.json"));
};

TEST_P(Trl, TheAdvantagesAgree) {
  const rl::TrainerConfig settings = config().trainer;
  const rl::Batch ours = batch();
  for (std::size_t i = 0; i < 8; ++i) {
    const rl::Experience& group = ours.groups[i / 4];
    if (settings.loss != rl::Loss::ppo) {
      EXPECT_NEAR(group.advantages[i % 4], given<std::vector<double>>("advantages")[i], kTolerance);
      continue;
    }
    const std::vector<float> values = given<rl::Logprobs>("values")[i];
    std::vector<float> rewards(values.size());
    rewards.back() = static_cast<float>(group.rewards[i % 4]);
    EXPECT_THAT(
        rl::gae(rewards, values, settings.critic.gamma, settings.critic.lambda).returns,
        testing::Pointwise(testing::FloatNear(kTolerance), given<rl::Logprobs>("returns")[i]));
  }
}

TEST_P(Trl, TheLossAndTheGradientOfEachWeightAgree) {
  const rl::LossSettings settings{config().trainer, config().sampling};
  const rl::LlamaShape shape = toy_shape(config().toy);
  const rl::Batch episodes = batch();
  const auto split = [&](const at::Tensor& all) {
    const std::int64_t size = rl::llama_size(shape);
    rl::Models models{{shape, all.slice(0, 0, size)}};
    if (all.numel() > size) models.critic.emplace(shape, all.slice(0, size), rl::Head::critic);
    return models;
  };
  rl::ProcessGroup alone({}, 0, nullptr, forever);
  const rl::Objective objective(episodes.groups, settings, alone,
                                split(rl::tensor_of(given<std::vector<float>>("start"))));

  const at::Tensor now = rl::tensor_of(given<std::vector<float>>("now")).requires_grad_();
  double loss = 0;
  for (std::size_t index = 0; index < objective.micro_batches(); ++index) {
    const at::Tensor part = objective.part(index, split(now)).loss;
    part.backward();
    loss += part.item<double>();
  }
  EXPECT_NEAR(loss, given<double>("loss"), kTolerance);
  EXPECT_GT(now.grad().abs().max().item<double>(), 1000 * kTolerance);
  EXPECT_THAT(rl::floats_of(now.grad()), testing::Pointwise(testing::FloatNear(kTolerance),
                                                            given<std::vector<float>>("gradient")));
}

INSTANTIATE_TEST_SUITE_P(EachLoss, Trl, testing::Range<std::size_t>(0, 13));

}  // namespace
}  // namespace rlrun::test

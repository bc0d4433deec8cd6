// The readers of a run's files, on damaged ones.
#include "rl/config/read_config.hpp"
#include "rl/tracking/batch_file.hpp"
#include "support/basics.hpp"
#include "support/mutations.hpp"

namespace rlrun::test {
namespace {

TEST(Fuzz, R10_ADamagedBatchIsNeverReplayedAsAnother) {
  const rl::Turn reply{.from_policy = true, .text = "2", .tokens = {7}, .logprobs = {-0.5F}};
  rl::Experience group;
  group.rewards = {0.1, 1};
  group.samples.episodes.assign(2, rl::Episode{.turns = {reply}});
  const rl::Config config{};
  rl::BatchFile file(config, 1);
  file.add(group);
  file.close({.prompts = {3}});
  const Scratch folder;
  ASSERT_TRUE(rl::read_batch_file(folder.write("step_1.jsonl", file.text())));
  for_mutations(file.text(), 1000, [&](const std::string& text) {
    if (const auto batch = rl::read_batch_file(folder.write("step_1.jsonl", text))) {
      EXPECT_EQ(batch->groups.at(0).rewards, group.rewards);
    }
  });
}

TEST(Fuzz, ADamagedConfigIsReadOrRefusedByOurOwnError) {
  const Scratch folder;
  const auto read = [&](const std::string& text) {
    rl::RawConfig given({folder.write("run.toml", text)}, rl::Kind::train);
    rl::read_config(given);
  };
  const std::string sample = R"(max_steps = 5
seq_len = 64
model.name = "some/model"
[deployment]
num_train_nodes = 1
num_infer_nodes = 1
[trainer.model]
lora = { rank = 8, alpha = 16, target_modules = ["q_proj"] }
dp_replicate = 2
[orchestrator]
group_size = 16
batch_size = 64
oversampling_factor = 1.25
algo.length_penalty.num_turns_weight = 0.5
[[orchestrator.train.source]]
name = "first"
ratio = 2
curriculum.gates.zero.type = "advantage_range"
env = { taskset.id = "tasks", agent = { harness.id = "null" } }
[[orchestrator.eval.source]]
group_size = 4
env.taskset.id = "tasks"
[inference.vllm]
tensor_parallel_size = 2
)";
  read(sample);
  int refused = 0;
  for_mutations(sample, 500, [&](const std::string& text) {
    try {
      read(text);
    } catch (const Error&) {
      ++refused;
    }
  });
  EXPECT_GT(refused, 0);
}

}  // namespace
}  // namespace rlrun::test

// The commands that read users' files, on damaged ones.
#include "support/mutations.hpp"
#include "support/running.hpp"

namespace rlrun::test {
namespace {

/// The command must take `sample`. For each mutation it must succeed, or else name the file.
void expect_results_or_clear_errors(const Words& command, const std::string& file,
                                    const std::string& sample) {
  const User user;
  create_directories(std::filesystem::path(user.folder / file).parent_path());
  user.folder.write(file, sample);
  ASSERT_THAT(user.run(command), ExitsWith(0));
  for_mutations(sample, 100, [&](const std::string& text) {
    user.folder.write(file, text);
    EXPECT_THAT(user.run(command), testing::AnyOf(ExitsWith(0), ExitsWith(1, file)));
  });
}

TEST(Fuzz, AJobGroup) {
  expect_results_or_clear_errors({kRlrun, "group", "job.yaml", "--dry-run"}, "job.yaml", R"(name: g
execution: parallel
primary_tasks: [client]
termination_delay: {default: 1s, server: 2m}
---
name: server
num_nodes: 2
resources: &shared
  cpus: 2+
  memory: 4GB
  accelerators: {H100: 1}
  ports: [8000, 9000-9010]
  job_recovery: {max_restarts_on_errors: 1}
envs: {A: 1}
file_mounts: {/data: .}
run: |
  echo $A
---
name: client
resources: {any_of: [{cpus: 1}, {accelerators: "A100:2"}]}
workdir: {url: "https://example.invalid/a.git", ref: main}
setup: "true"
run: "true"
)");
}

TEST(Fuzz, ABatchLog) {
  expect_results_or_clear_errors(
      {kRlrun, "samples", "out"}, "out/batches/step_1.jsonl",
      R"({"prompt_id":"0123456789ab","format":1,"step":1,"position":0,"env":"sums","prompt":"1+1",)"
      R"("answer":"2","episodes":[{"reward":1,"advantage":0.5,"truncated":false,"length":1,)"
      R"("figures":{"reward/right":1},"turns":[{"messages":[{"role":"user","content":"1+1"}],)"
      R"("tokens":[1,2]},{"reply":"2","version":0,"logprobs":[-0.5],"tokens":[3]}]}]})"
      "\n");
}

}  // namespace
}  // namespace rlrun::test

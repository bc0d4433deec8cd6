// `rlrun group --dry-run` beside SkyPilot's own parser, which runs without a network.
#include <unistd.h>

#include "base/text.hpp"
#include "support/running.hpp"

namespace rlrun::test {
namespace {

class SkyPilot : public testing::Test {
 protected:
  void SetUp() override {
    if (geteuid() != 0) GTEST_SKIP() << "a network namespace needs root";
    user_.environment["HOME"] = user_.folder.path();
  }

  [[nodiscard]] Words ask(const Words& files) const {
    const Outcome outcome = user_.run(Words{"unshare", "--net", in_cache("skypilot/bin/python"),
                                            SOURCE_DIR "/tests/programs/skypilot_oracle.py"} +
                                      files);
    EXPECT_THAT(outcome, ExitsWith(0));
    Words answers;
    for (const std::string_view line : split_lines(outcome.output)) {
      if (line.starts_with('=')) answers.emplace_back(line.substr(1));
    }
    return answers;
  }

  std::string write_job(const std::string& name, const std::string& header,
                        const std::string& task) const {
    return user_.folder.write(
        name,
        fmt::format("name: g\nexecution: parallel\n{}\n---\nname: a\n{}\n---\nname: b\nrun: x\n",
                    header, task));
  }
  [[nodiscard]] Outcome check(const std::string& file) const {
    return user_.run({kRlrun, "group", "--dry-run", file});
  }

  User user_;
};

TEST_F(SkyPilot, EveryKeyOfItsSchemaIsKnown) {
  const Words keys = ask({});
  EXPECT_THAT(keys, testing::Contains("resources: {cpus: 1}"));
  for (const std::string& key : keys) {
    if (key.starts_with('_') || key.find("{_") != std::string::npos) continue;
    EXPECT_THAT(check(write_job("job.yaml", "", key)).output, Not(HasSubstr("unknown key"))) << key;
  }
}

TEST_F(SkyPilot, ItsParserAndTheDryRunAgreeOnWhatIsValid) {
  const Words headers{"inter_connection: true",
                      "inter_connection: maybe",
                      "primary_tasks: [a]",
                      "primary_tasks: [c]",
                      "termination_delay: 5m",
                      "termination_delay: 30",
                      "termination_delay: x",
                      "termination_delay: {a: 1h, default: 2s}",
                      "owner: me"};
  const Words tasks{"num_nodes: 2",
                    "num_nodes: two",
                    "num_nodes: 0",
                    "nodes: 2",
                    "setup:",
                    "workdir: .",
                    "envs: {A: 1, B: true}",
                    "envs: {1A: x}",
                    "envs: [A]",
                    "file_mounts: {/data: .}",
                    "envs: {D: .}\nfile_mounts: {/data: $D}",
                    "envs: {D: .}\nworkdir: ${D}",
                    "api_server_access: false",
                    "resources:",
                    "resources: {cpus: 2+, memory: 32Gi}",
                    "resources: {cpus: 2, memory: 4x}",
                    "resources: {memory: lots}",
                    "resources: {cpus: many}",
                    "resources: {gpus: 1}",
                    "resources: {accelerators: 'H100:8'}",
                    "resources: {accelerators: {H100: 8}}",
                    "resources: {accelerators: 'H100:many'}",
                    "resources: {ports: [80, 8000-8010]}",
                    "resources: {ports: 70000}",
                    "resources: {ports: 9-8}",
                    "resources: {priority: 3}",
                    "resources: {any_of: [{cpus: 1}, {cpus: 2}]}",
                    "resources: {ordered: [{cpu: 1}]}",
                    "resources: {job_recovery: {max_restarts_on_errors: -1}}"};
  Words cases, files;
  for (const std::string& text : headers + tasks) {
    const bool is_header = cases.size() < headers.size();
    files.push_back(write_job(fmt::format("{}.yaml", files.size()), is_header ? text : "",
                              is_header ? "" : text));
    cases.push_back(text);
  }
  const Words verdicts = ask(files);
  ASSERT_EQ(verdicts.size(), files.size());
  for (std::size_t i = 0; i < files.size(); ++i) {
    EXPECT_THAT(check(files[i]), ExitsWith(verdicts[i] == "valid" ? 0 : 1)) << cases[i];
  }
}

}  // namespace
}  // namespace rlrun::test

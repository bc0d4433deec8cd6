// `rlrun group` on one node.
#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>

#include "base/os/files.hpp"
#include "support/running.hpp"

namespace rlrun::test {
namespace {

class JobGroup : public testing::Test {
 protected:
  [[nodiscard]] Outcome run(const std::string& yaml, const Words& flags = {}) const {
    user_.folder.write("job.yaml", yaml);
    return user_.run(
        Words{kRlrun, "--num-cpus", "8", "--num-gpus", "4", "--", kRlrun, "group", "job.yaml"} +
        flags);
  }

  User user_;
  std::string header_ = "name: g\nexecution: parallel\n";
};

TEST_F(JobGroup, TasksGetSkyPilotsVariablesFromAFileAsWindowsSavesIt) {
  make_folders(user_.folder / "my $(dir)");
  std::string yaml = "\xef\xbb\xbf---\n" + header_ + R"sh(---
name: big-one
num_nodes: 2
resources: {<<: {cpus: 2+, infra: aws}, accelerators: "H100:2", memory: 0.1+}
envs: {WORD: "it's $(x) ${RANK}", GIVEN: }
workdir: my $(dir)
setup: touch ready
run: |
  test -e ready || exit 9
  echo "${RANK}=$SKYPILOT_NODE_RANK/$SKYPILOT_NUM_NODES gpus=$SKYPILOT_NUM_GPUS_PER_NODE $WORD $GIVEN" \
    $SKYPILOT_NODE_IPS $RLRUN_PEER_BIG_ONE_0 "$(rlrun resolve --host "big-one-1.$SKYPILOT_JOBGROUP_NAME")"
---
)sh";
  boost::replace_all(yaml, "\n", "\r\n");
  EXPECT_THAT(run(yaml, {"--env", "GIVEN=a=b"}),
              AllOf(ExitsWith(0,
                              "[big-one.g/1] 1=1/2 gpus=2 it's $(x) ${RANK} a=b 127.0.0.1 "
                              "127.0.0.1 127.0.0.1 127.0.0.1\n"),
                    ExitsWith(0, "are ignored: infra")));
}

TEST_F(JobGroup, AProgramWithAddressSanitizerStarts) {
  user_.folder.write("main.cpp", "int main() {}");
  ASSERT_THAT(user_.run({"g++", "-fsanitize=address", "main.cpp"}), ExitsWith(0));
  EXPECT_THAT(run(header_ + "---\nname: a\nrun: ./a.out"), ExitsWith(0));
}

TEST_F(JobGroup, OnlyBashExpandsAScriptsVariables) {
  EXPECT_THAT(run(header_ + "---\nname: a\nrun: MASTER_PORT=7; echo ${MASTER_PORT} '${RANK}'"),
              ExitsWith(0, "[a.g/0] 7 ${RANK}\n"));
}

TEST_F(JobGroup, TheOtherTasksAreStoppedEachAfterItsDelay) {
  const Outcome outcome = run(header_ + R"(primary_tasks: [main]
termination_delay: {default: 0s, patient: 1h}
---
name: main
run: until [ -e begun ]; do sleep 0.05; done
---
name: hasty
run: trap 'touch stopped; exit' TERM; touch begun; while :; do sleep 0.05; done
---
name: patient
run: until [ -e stopped ]; do sleep 0.05; done; echo outlived it
)");
  EXPECT_THAT(outcome, ExitsWith(0, "[patient.g/0] outlived it"));
}

TEST_F(JobGroup, ATaskRestartsAloneUntilItsBudgetIsSpent) {
  const Outcome outcome = run(header_ + R"(primary_tasks: main
---
name: main
run: echo main $RLRUN_INCARNATION; sleep 600
---
name: server
resources: {job_recovery: {max_restarts_on_errors: 2}}
run: echo "try $RLRUN_INCARNATION" >&2; exit 5
)");
  EXPECT_THAT(outcome, AllOf(ExitsWith(1, "status 5, and its supervisor has used all 2 restarts"),
                             ExitsWith(1, "try 2")));
  EXPECT_THAT(outcome.output, Not(HasSubstr("main 1")));
}

TEST_F(JobGroup, EachTaskHasItsOwnCopyOfItsMountsAndItsRepository) {
  user_.folder.write("first/note", "one");
  user_.folder.write("second", "two");
  ASSERT_THAT(user_.run({"sh", "-c",
                         "cd first && git init -q && git add . && git -c user.name=a -c "
                         "user.email=a@b commit -qm a"}),
              ExitsWith(0));
  const Outcome outcome = run(header_ + R"sh(---
name: a
file_mounts: {/rlrun-test/data: first}
run: echo changed >>/rlrun-test/data/note; cat /rlrun-test/data/note; getent hosts a-0.g
---
name: b
workdir: {url: first}
file_mounts: {/rlrun-test/data: second}
run: echo "$(cat note /rlrun-test/data) in ${PWD##*/}"
)sh");
  EXPECT_THAT(outcome,
              AllOf(ExitsWith(0, "[a.g/0] onechanged"), ExitsWith(0, "[b.g/0] onetwo in workdir")));
  EXPECT_EQ(read_file(user_.folder / "first/note"), "one");
  EXPECT_FALSE(std::filesystem::exists("/rlrun-test"));
}

TEST_F(JobGroup, AnUnknownKeyOfTheFirstDocumentIsSaidToBeIgnored) {
  EXPECT_THAT(run(header_ + "placement: x\n---\nname: a\nrun: 'true'"),
              ExitsWith(0, "job.yaml:3: 'placement' is ignored"));
}

TEST_F(JobGroup, ADryRunPrintsOnlyWhatEachTaskReserves) {
  EXPECT_THAT(run(header_ + "---\nname: a\nresources: {cpus: 1, accelerators: 'H100:2'}\n" +
                      "---\nname: b\nresources: {cpus: 2, memory: 4}\n",
                  {"--dry-run"}),
              ExitsWith(0, "a.g: 1 x (1 CPU, 2 GPUs)\nb.g: 1 x (2 CPUs, 4 GiB)\n"));
}

TEST_F(JobGroup, AFileBeyondALimitIsRefused) {
  const auto repeat = [](int count, const std::string& before, const std::string& after) {
    std::string text;
    for (int number = 1; number <= count; ++number)
      text += fmt::format("{}{}{}", before, number, after);
    return text;
  };
  const std::string task = "---\nname: a\n";
  const std::string big(50 * kKiB, 'x');
  const std::vector<std::pair<std::string, std::string>> cases{
      {"#" + std::string(kMiB, 'x'), "job.yaml is longer than the limit of 1 MiB"},
      {task + "envs:\n  A: &a " + big + repeat(30, "\n  B", ": *a"), "its aliases expanded"},
      {task + "run: " + big + big + big, "'run' is longer than the limit of 100 KiB"},
      {task + "workdir: $" + big, "has a path of more than 4096 bytes"},
      {repeat(129, "---\nname: t", "\n"), "has more than 128 tasks"},
      {repeat(2, "---\nname: t", "\nnum_nodes: 513\n"), "more than 1024 nodes"},
      {task + "resources:\n  ports:" + repeat(257, "\n  - ", ""), "more than 256 port ranges"},
      {task + "file_mounts:" + repeat(129, "\n  /m", ": ."), "has more than 128 entries"}};
  for (const auto& [yaml, message] : cases)
    EXPECT_THAT(run(header_ + yaml, {"--dry-run"}), ExitsWith(1, message));
}

TEST_F(JobGroup, AMistakeIsNamedWithItsLineBeforeAnythingRuns) {
  const std::string task = "---\nname: a\nrun: touch ran\n";
  const std::vector<std::pair<std::string, std::string>> cases{
      {"name: a\nrun: x\n", "job.yaml is no job group"},
      {"name: g\nexecution: serial\n" + task, "job.yaml:2: 'execution' must be parallel"},
      {header_ + "primary_tasks: [b]\n" + task,
       "job.yaml:3: 'primary_tasks' names 'b', which is no task"},
      {header_ + "termination_delay: soon\n" + task, "job.yaml:3: 'termination_delay' is 'soon'"},
      {header_ + task + "num_node: 2\n",
       "job.yaml:6: unknown key 'num_node'; did you mean 'num_nodes'?"},
      {header_ + task + "name: b\n", "job.yaml:6: 'name' is given twice"},
      {header_ + task + task, "job.yaml:7: 'name' is an earlier task's too"},
      {header_ + task + "resources:\n  memory: 4y\n", "job.yaml:7: 'resources.memory' is '4y'"},
      {header_ + task + "envs:\n  NO_SUCH_VALUE:\n",
       "job.yaml:7: 'envs.NO_SUCH_VALUE' has no value"},
      {header_ + task + "file_mounts: {/a: b}\n", "'file_mounts./a' is 'b', which does not exist"},
      {header_ + task + "file_mounts: {/a: 's3://b'}\n", "needs a cloud's bucket"},
      {header_ + task + "resources: {ports: 80}\n---\nname: b\nrun: x\nresources: {ports: 70-90}",
       "the group as a whole cannot run here"},
      {header_ + task + "workdir: {url: a, ref: -f}\n", "'workdir.ref' cannot begin with '-'"},
      {header_ + task + "envs: &a {<<: *a}\n", "merges too many maps"},
      {header_ + task + "envs: " + std::string(5000, '['), "it nests too deeply"},
      {header_ + task + "---\nname: b\nrun: x\nresources: {accelerators: {A100: 8}}",
       "task b cannot run here"},
      {header_ + task + "resources: {cpus: 5}\n---\nname: b\nrun: x\nresources: {cpus: 5}",
       "the group as a whole cannot run here"},
      {header_ + task + "envs:\n\tA: b\n",
       "job.yaml:7: this is not YAML (it is indented with a tab)"}};
  for (const auto& [yaml, message] : cases) EXPECT_THAT(run(yaml), ExitsWith(1, message));
  EXPECT_FALSE(std::filesystem::exists(user_.folder / "ran"));
}

}  // namespace
}  // namespace rlrun::test

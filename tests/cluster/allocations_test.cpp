// What happens to a Slurm job.
#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "cluster/bed.hpp"

namespace rlrun::test {
namespace {

using Allocations = Bed;

TEST_F(Allocations, InSallocArgumentsArriveUnchangedAndSrunTakesMoreOptions) {
  EXPECT_THAT(
      on("login", {"salloc", "-N2", "--exclusive", "rlrun", "--symmetric", "--srun-option=--label",
                   "--", "printf", "<%s>", ":", "::", "", "a b", "--", "\n"}),
      ExitsWith(0, "0: <:><::><><a b><-->"));
  EXPECT_THAT(on("login", {"salloc", "-N2", "--exclusive", "rlrun", "doctor"}),
              ExitsWith(0, "4 offered"));
}

TEST_F(Allocations, A3_AnArraysClustersShareNodesAndOneRequeuesAlone) {
  const std::string job =
      submit("[ -z \"$SLURM_RESTART_COUNT\" ] || exit 0\nexec rlrun --symmetric -- stand_by",
             "--array=0-1 --output=slurm-%A_%a.out --open-mode=append");
  for (const char* element : {"_0", "_1"})
    ASSERT_TRUE(job_says(job + element, "standing by")) << output_of_job(job + element);
  // The last element's id is also the whole array's.
  EXPECT_THAT(on("login", {"scancel", "--batch", "--signal=USR1", job + "_1"}), ExitsWith(0));
  EXPECT_THAT(finish(job + "_1"), ExitsWith(0));
  EXPECT_THAT(describe_job(job + "_1"), HasSubstr("Restarts=1"));
  EXPECT_THAT(describe_job(job + "_0"),
              AllOf(HasSubstr("Restarts=0"), HasSubstr("JobState=RUNNING")));
  EXPECT_EQ(live_nodes(), "node1 node2 node3");
}

// Slurm signals a step's processes one after another.
TEST_F(Allocations, R7_AJobRequeuesThoughItsProgramDiedOfTheSignalBeforeTheLauncherHadIt) {
  const std::string job = submit(R"([ -z "$SLURM_RESTART_COUNT" ] || exit 0
exec rlrun --symmetric -- sh -c '(while kill -0 $$; do :; done; kill -USR1 $PPID) & kill -USR1 $$')",
                                 "--open-mode=append");
  EXPECT_THAT(finish(job), ExitsWith(0, "SIGUSR1 has come; requeueing"));
  EXPECT_THAT(describe_job(job), HasSubstr("Restarts=1"));
}

TEST_F(Allocations, AProgramThatDoesNotListenIsNeitherStoppedEarlyNorRequeued) {
  const std::string job =
      submit("exec rlrun --symmetric --stop-before 600 -- stand_by 3", "--time=5");
  EXPECT_THAT(finish(job), ExitsWith(0));
  EXPECT_THAT(describe_job(job), HasSubstr("Restarts=0"));
}

TEST_F(Allocations, AJobThatCannotRequeueSaysWhy) {
  for (const auto& [flag, option] :
       {std::pair("--max-requeues=0", ""), std::pair("", "--no-requeue")}) {
    const std::string job =
        submit(fmt::format("exec rlrun --symmetric {} -- stand_by", flag), option);
    ASSERT_TRUE(job_says(job, "standing by"));
    EXPECT_THAT(on("login", {"scancel", "--signal=USR1", job}), ExitsWith(0));
    EXPECT_THAT(finish(job), ExitsWith(128 + SIGUSR1, "is not requeued"));
  }
}

TEST_F(Allocations, S5_ACancelledJobLeavesNothingAndStaysCancelled) {
  const std::string job = submit("exec rlrun --symmetric -- stand_by");
  ASSERT_TRUE(job_says(job, "standing by"));
  EXPECT_THAT(on("login", {"scancel", job}), ExitsWith(0));
  std::ignore = finish(job);
  expect_nothing_left();
  EXPECT_THAT(output_of_job(job), Not(HasSubstr("cannot pass signal")));
  EXPECT_THAT(describe_job(job), AllOf(HasSubstr("Restarts=0"), HasSubstr("JobState=CANCELLED")));
}

TEST_F(Allocations, ASecondJobsNodesJoinAndLeaveAtNoCost) {
  const std::string slot = R"(--resources '{"slot": 1}')";
  const std::string first = submit("exec rlrun --symmetric " + slot + " -- roll_call hold 2 0",
                                   "--nodes=1 --nodelist=node1");
  const auto join = [&](const std::string& node) {
    return submit(fmt::format("exec rlrun join --cluster {} {}", first, slot),
                  "--nodes=1 --nodelist=" + node);
  };
  const std::string second = join("node2");
  ASSERT_TRUE(job_says(first, "held on node1 node2."))
      << output_of_job(first) << output_of_job(second);
  EXPECT_THAT(on("login", {"scancel", second}), ExitsWith(0));
  const std::string third = join("node3");
  ASSERT_TRUE(job_says(first, "held on node1 node3.")) << output_of_job(first);
  EXPECT_EQ(status_of(first).at("nodes").as_array().size(), 2);

  for (const char* file : {"release", "forget", "end"}) user_.folder.write(file, "");
  const Outcome outcome = finish(first);
  EXPECT_THAT(outcome, ExitsWith(0));
  EXPECT_THAT(outcome.output, Not(HasSubstr("failure")));
  EXPECT_THAT(finish(third), ExitsWith(0));
}

TEST_F(Allocations, UpGoesOnWaitingWhenSqueueFails) {
  const std::filesystem::path squeue =
      user_.folder.write("failing/squeue", "#!/bin/sh\necho Socket timed out >&2; exit 1\n");
  permissions(squeue, std::filesystem::perms::owner_all);
  EXPECT_THAT(on("login", {"sh", "-c", R"(PATH=$0:$PATH rlrun up --slurm --name=lab)",
                           squeue.parent_path()}),
              AllOf(ExitsWith(0, "will try again"), ExitsWith(0, "\nlab\n")));
  EXPECT_THAT(on("login", {"rlrun", "down"}), ExitsWith(0));
}

TEST_F(Allocations, UpStopsWaitingForAJobThatSlurmHasForgotten) {
  // The real squeue knows no job of this number.
  const std::filesystem::path sbatch =
      user_.folder.write("forgetful/sbatch", "#!/bin/sh\necho 987654\n");
  permissions(sbatch, std::filesystem::perms::owner_all);
  EXPECT_THAT(on("login", {"sh", "-c", "PATH=$0:$PATH rlrun up --slurm", sbatch.parent_path()}),
              ExitsWith(1, "job 987654 has ended"));
}

TEST_F(Allocations, UpSubmitsAJobAndDownEndsIt) {
  EXPECT_THAT(on("login", {"rlrun", "up", "--slurm", "--sbatch-option=--partition=none"}),
              ExitsWith(1, "invalid partition"));
  Running waiting = start_launcher({"rlrun", "up", "--slurm", "--sbatch-option=--hold"});
  ASSERT_TRUE(waiting.says("is PENDING for JobHeld"));
  signal_launcher("INT");
  EXPECT_THAT(waiting.finish(), ExitsWith(128 + SIGINT));
  EXPECT_EQ(on("login", {"squeue", "--noheader"}).output, "");

  ASSERT_THAT(on("login", {"rlrun", "up", "--name=lab", "--slurm", "--sbatch-option=--nodes=2"}),
              ExitsWith(0, "\nlab\n"));
  EXPECT_EQ(live_nodes(), "node1 node2");
  const auto listed = boost::json::parse(on("login", {"rlrun", "list", "--json"}).output);
  const std::string job = listed.at(0).at("job").as_string().c_str();
  EXPECT_THAT(on("login", {"srun", "--overlap", "--mem=0", "-N1", "-n1", "--jobid=" + job, "env",
                           "RLRUN_CLUSTER=lab", "roll_call", "compare"}),
              ExitsWith(0, "the same on node2"));
  EXPECT_THAT(on("login", {"rlrun", "down"}), ExitsWith(0, "cluster lab is down"));
  EXPECT_THAT(finish(job), ExitsWith(0));
  expect_nothing_left();
}

}  // namespace
}  // namespace rlrun::test

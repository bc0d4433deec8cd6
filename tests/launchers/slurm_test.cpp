#include <rlrun/errors.hpp>

#include <fmt/format.h>

#include "base/os/files.hpp"
#include "base/text.hpp"
#include "launchers/common/hostlist.hpp"
#include "launchers/slurm/controller.hpp"
#include "launchers/slurm/own_job.hpp"
#include "launchers/slurm/relay.hpp"
#include "launchers/slurm/step_shape.hpp"
#include "support/basics.hpp"

namespace rlrun::test {
namespace {

std::string expand(const std::string& list) {
  try {
    return fmt::format("{}", fmt::join(slurm::expand_hostlist(list), ","));
  } catch (const Error&) {
    return "ERROR";
  }
}

TEST(Hostlist, AgreesWithScontrol) {
  const std::map<std::string, std::string> differences{
      // Slurm takes text after the last bracket from 23.11 on.
      {"x[1000-1001]c0s[0-1]b0n0", "x1000c0s0b0n0,x1000c0s1b0n0,x1001c0s0b0n0,x1001c0s1b0n0"},
      {"node[1-2]-ib", "node1-ib,node2-ib"},
      {"node[1-2]a", "node1a,node2a"},
      {"node[1-2]a1", "node1a1,node2a1"},
      {"node[1-2].example.com", "node1.example.com,node2.example.com"},
      {"10.0.[1-2].5", "10.0.1.5,10.0.2.5"},
      // Slurm makes nonsense of these.
      {"node[1-3", "ERROR"},
      {"node1-3]", "ERROR"},
      {"node[1-]", "ERROR"},
      {"node[1, 2]", "ERROR"}};
  int rows = 0;
  for (const std::string& row : split(read_file(SOURCE_DIR "/tests/testbed/hostlists.tsv"), '\n')) {
    if (row.empty()) continue;
    const auto cells = split(row, '\t');
    EXPECT_EQ(expand(cells[0]),
              differences.contains(cells[0]) ? differences.at(cells[0]) : cells[1])
        << cells[0];
    ++rows;
  }
  EXPECT_EQ(rows, 76);
}

TEST(Hostlist, AHugeOneIsRefusedBeforeItIsMade) {
  for (const char* list :
       {"n[0-18446744073709551615]", "a[1-60000]b[1-60000]", "a[1-60000],b[1-60000]"}) {
    EXPECT_THAT(error_of<Error>([&] { slurm::expand_hostlist(list); }),
                HasSubstr("limit of 65536"));
  }
}

TEST(SlurmJob, OnlyATaskOfSrunIsInAStep) {
  const auto step_in = [](const Environment& environment) {
    return slurm::read_job(environment).value_or(slurm::Job{}).step.has_value();
  };
  EXPECT_FALSE(slurm::read_job({}).has_value());
  EXPECT_FALSE(step_in({{"SLURM_JOB_ID", "5"}, {"SLURM_PROCID", "0"}}));
  EXPECT_FALSE(step_in({{"SLURM_JOB_ID", "5"}, {"SLURM_STEP_ID", "4294967290"}}));
  EXPECT_TRUE(step_in({{"SLURM_JOB_ID", "5"}, {"SLURM_STEP_ID", "0"}}));
}

TEST(SlurmJob, ARequeuedJobIsAnotherLaunch) {
  const auto launch_of = [](const char* restarts) {
    return slurm::read_job(
               {{"SLURM_JOB_ID", "5"}, {"SLURM_STEP_ID", "0"}, {"SLURM_RESTART_COUNT", restarts}})
        .value_or(slurm::Job{})
        .launch;
  };
  EXPECT_NE(launch_of(""), launch_of("1"));
}

TEST(SlurmJob, ReadsTimesAsSqueuePrintsThem) {
  EXPECT_EQ(slurm::parse_duration("0:07"), 7s);
  EXPECT_EQ(slurm::parse_duration("2-03:04:05"), 51h + 4min + 5s);
  for (const char* text : {"UNLIMITED", "INVALID", ""})
    EXPECT_EQ(slurm::parse_duration(text), std::nullopt);
}

TEST(SlurmJob, AStepAsksForTheGpusOfAllKindsThatItWouldNotInherit) {
  const auto components = slurm::read_components(
      "JobId=8 HetJobOffset=1 NumNodes=2 JOB_GRES=gpu:a100:2,gpu:h100:8,nic:1\n"
      "JobId=7 HetJobOffset=0 NumNodes=1 JOB_GRES=gpu:4 TresPerNode=gres/gpu:4\n");
  EXPECT_EQ(shell_line(slurm::step_shape(components.at(0))),
            "'--nodes=1' '--ntasks=1' '--ntasks-per-node=1' '--het-group=0'");
  EXPECT_THAT(slurm::step_shape(components.at(1)), testing::Contains("--gpus=10"));
}

TEST(SlurmJob, TheStepOfTheSubmitterIsNotTheJobsOwn) {
  const Environment task{{"SLURM_JOB_ID", "12"}, {"SLURM_STEP_ID", "0"}};
  EXPECT_FALSE(slurm::is_step_inherited(task, {"slurmstepd: [12.0 stepmgr]", ""}));
  EXPECT_TRUE(slurm::is_step_inherited(task, {"slurmstepd: [12.batch]", ""}));
  EXPECT_TRUE(slurm::is_step_inherited(task, {"slurmstepd: [11.0]", ""}));
  EXPECT_TRUE(slurm::is_step_inherited(task, {"", "0::/job_12/step_batch/user/task_0"}));
  EXPECT_FALSE(slurm::is_step_inherited(task, {"", "0::/job_12/step_0/user/task_0"}));
}

TEST(SlurmJob, SrunTakesNoVariableAsAnOptionAndItsTasksGetThemBack) {
  const Environment srun = slurm::hide_variables(
      {{"SLURM_JOB_ID", "5"}, {"SLURM_CPUS_PER_TASK", "1"}, {"SLURM_NTASKS", "9"}}, {});
  EXPECT_EQ(variable(srun, "SLURM_JOB_ID"), "5");
  EXPECT_FALSE(srun.contains("SLURM_CPUS_PER_TASK"));
  Environment task = srun;
  task.emplace("SLURM_NTASKS", "2");
  task = slurm::restore_variables(task);
  EXPECT_EQ(variable(task, "SLURM_CPUS_PER_TASK"), "1");
  EXPECT_EQ(variable(task, "SLURM_NTASKS"), "2");
}

TEST(SlurmRelay, RefusesOtherCommandsAndLongRequestsOnce) {
  const Scratch scratch;
  Environment tasks;
  const slurm::Relay relay(scratch / "relay", tasks);
  const std::map<std::string, std::string> cases{{"", "may ask only for squeue"},
                                                 {"echo\nhello", "may ask only for squeue"},
                                                 {std::string(5000, 'x'), "limit of 4 KiB"}};
  for (const auto& [request, message] : cases) {
    replace_file(scratch / "relay/1.request", request);
    relay.serve();
    EXPECT_THAT(read_file(scratch / "relay/1.answer"), HasSubstr(message));
    EXPECT_FALSE(std::filesystem::exists(scratch / "relay/1.request"));
  }
}

}  // namespace
}  // namespace rlrun::test

// Jobs in the real Apptainer, from an image that has only a shell, `ln` and the C library.
#include "base/os/files.hpp"
#include "base/text.hpp"
#include "cluster/bed.hpp"
#include "support/training.hpp"

namespace rlrun::test {
namespace {

class Container : public Bed {
 protected:
  void SetUp() override {
    const std::string apptainer = in_cache("apptainer/bin");
    if (!std::filesystem::exists(apptainer)) GTEST_SKIP() << "run scripts/setup apptainer";
    user_.environment["PATH"] += ":" + apptainer;
    user_.environment["APPTAINER_USERNS"] = "1";
    set_up_for_training();
    if (IsSkipped()) return;
    ASSERT_THAT(user_.run({"sh", "-ec", R"(
        mkdir -p "$0"/usr/bin "$0"/usr/lib "$0"/usr/lib64 "$0"/etc "$0"/proc "$0"/sys "$0"/dev "$0"/tmp "$0"/var/tmp
        for name in bin lib lib64; do ln -s usr/$name "$0"/$name; done
        for name in sh ln; do cp -L /bin/$name "$0"/bin; done
        cp -L --parents $(ldd "$0"/bin/sh | grep -o '/lib[^ ]*') \
          /lib/*-linux-gnu/libm.so.6 /lib/*-linux-gnu/libdl.so.2 /lib/*-linux-gnu/librt.so.1 \
          /lib/*-linux-gnu/libpthread.so.0 /lib/*-linux-gnu/libutil.so.1 "$0"
        touch "$0"/etc/passwd "$0"/etc/group "$0"/etc/hosts)",
                           image_}),
                ExitsWith(0));
  }

  const std::string image_ = user_.folder / "my image";
};

TEST_F(Container, R7_TheExampleTrainsAndRequeuesOnTwoNodes) {
  // The first attempt has three of its sixty seconds.
  const std::string job = submit(
      "[ -n \"$SLURM_RESTART_COUNT\" ] && scontrol update job=$SLURM_JOB_ID TimeLimit=30\n"
      "cp examples/grpo/reverse.toml .\n"
      "exec rlrun --symmetric --stop-before 55 --container 'my image' -- sh -c "
      "'! command -v scontrol && exec rlrun train reverse.toml'",
      "--nodes=2 --time=1 --open-mode=append");
  ASSERT_THAT(finish(job), ExitsWith(0, "the job's time is nearly up; requeueing job"));
  const TrainingRun run(user_.folder / "outputs/reverse");
  EXPECT_THAT(run.events("start"), testing::Contains(HasSubstr(" on node2")));
  EXPECT_THAT(run.events("resume"), testing::SizeIs(1));
  EXPECT_EQ(run.weights(), unbroken_weights());
  expect_nothing_left();
}

TEST_F(Container, SubmitMountsAnOutputFolderOutsideTheProject) {
  // The working folder of a test is in /tmp, which Apptainer mounts anyway.
  const std::string outputs = BUILD_DIR / user_.folder.path().filename();
  ASSERT_THAT(on("login", Words{"rlrun", "submit", "examples/grpo/reverse.toml"} + kShortRun +
                              set({"slurm.container=" + image_, "max_steps=2",
                                   "deployment.gpus_per_node=0", "output_dir=" + outputs})),
              ExitsWith(0));
  EXPECT_THAT(finish("1"), ExitsWith(0));
  EXPECT_EQ(TrainingRun(outputs).steps(), steps_to(2));
  std::filesystem::remove_all(outputs);
}

}  // namespace
}  // namespace rlrun::test

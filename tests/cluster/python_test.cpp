// Python drivers and actors from the packages, in fresh environments outside the checkout.
#include <fmt/format.h>

#include "base/os/files.hpp"
#include "base/text.hpp"
#include "cluster/bed.hpp"
#include "support/training.hpp"

namespace rlrun::test {
namespace {

std::string package(const std::string& pattern) {
  return files_matching(BUILD_DIR "/tests/packages", pattern).at(0);
}

class Packaged : public Bed {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(kRlrun + "-train")) GTEST_SKIP() << "this build has no LibTorch";
    ASSERT_THAT(user_.run({"/usr/bin/python3", "-m", "venv", "--without-pip", "venv"}),
                ExitsWith(0));
    ASSERT_THAT(user_.run({in_cache("pytest/bin/pip"), "--python", python_, "install", "--no-index",
                           "--no-compile", "--find-links", in_cache("pytest/wheels"),
                           package("*.whl"), "numpy"}),
                ExitsWith(0));
    std::filesystem::copy(SOURCE_DIR "/tests/api/python", user_.folder.path());
    user_.environment["RLRUN_PYTHON"] = python_;
    Bed::SetUp();
  }

  const std::string python_ = user_.folder / "venv/bin/python";
  const std::string rlrun_ = user_.folder / "venv/bin/rlrun";
};

TEST_F(Packaged, TheApiProgramsRunOnOneNodeAndOnThree) {
  const std::string both = python_ + " actors.py && api_mixed";
  EXPECT_THAT(on("login", {"sh", "-c", both}), ExitsWith(0));
  const std::string job = submit(fmt::format("exec {} --symmetric -- sh -c '{}'", rlrun_, both));
  EXPECT_THAT(finish(job), ExitsWith(0, "counter on node")) << output_of_job(job);
}

TEST_F(Packaged, TheWheelTrainsWithTheTorchOfItsEnvironment) {
  const auto site = files_matching(user_.folder / "venv/lib", "python*").at(0) / "site-packages";
  std::filesystem::copy(
      files_matching(in_cache("pytest/lib"), "python*").at(0) / "site-packages/torch.pth", site);
  const Words without{
      "env", "-u", "RLRUN_PYTHON", "-u", "RLRUN_TORCH_DIR", "RLRUN_CACHE=none", "PATH=/usr/bin"};
  EXPECT_THAT(user_.run(without + Words{rlrun_, "train", kReverseToml} + kShortRun), ExitsWith(0));
  EXPECT_EQ(TrainingRun(user_.folder / "outputs/reverse").weights(), unbroken_weights(kShortRun));
}

TEST_F(Packaged, TheTarballRunsPythonActorsOnTheOldestPython) {
  const std::string python = in_cache("oldest_python/bin/python");
  if (!std::filesystem::exists(python)) GTEST_SKIP() << "there is no Python 3.10";
  ASSERT_THAT(user_.run({"tar", "xf", package("*.tar.gz"), "--strip-components=1"}), ExitsWith(0));
  // This Python has a newer OpenSSL than the tarball, and must still get its own.
  EXPECT_THAT(
      user_.run({"env", "PYTHONPATH=lib/rlrun/python", python, "-c",
                 "import rlrun, ssl; rlrun.init(); print(rlrun.task(lambda: 6 * 7).call().get())"}),
      ExitsWith(0, "42"));
}

TEST_F(Packaged, TheDriversOwnModulesAreBroughtToHostsThatLackThem) {
  hide_files_from(nodes_);
  for (const char* folder : {"outputs/tasks", "outputs/loose"}) make_folders(user_.folder / folder);
  const auto write = [&](const std::string& file, const std::string& text) {
    user_.folder.write("outputs/" + file, text);
  };
  write("tasks/__init__.py", "");
  write("tasks/prompt.txt", "a prompt");
  write("tasks/sums.py", R"(import pathlib, rlrun
@rlrun.task
def report():
    import late, loose.part
    prompt = pathlib.Path(__file__).with_name("prompt.txt").read_text()
    return f"{prompt}, {late.EDITION}, {loose.part.NAME} on {rlrun.self().node.hostname}"
)");
  write("loose/part.py", "NAME = 'a namespace'");
  write("driver.py", R"(import rlrun
from tasks.sums import report
with rlrun.init():
    print(*(report.options(on=node).call().get() for node in rlrun.nodes()), sep="\n")
)");
  // One host has a stale file at the driver's path.
  ASSERT_THAT(on("node2", {"sh", "-c", "echo EDITION = 0 >outputs/late.py"}), ExitsWith(0));
  for (const std::string edition : {"100", "200"}) {
    write("late.py", "EDITION = " + edition);
    const Outcome outcome =
        on("login", {rlrun_, "--hosts", "node[1-2]", "--", python_, "-B", "outputs/driver.py"});
    for (const char* host : {"node1", "node2"}) {
      EXPECT_THAT(outcome, ExitsWith(0, "a prompt, " + edition + ", a namespace on " + host));
    }
  }
  // So is the file of a C++ driver's Python actor.
  std::filesystem::copy(user_.folder / "grader.py", user_.folder / "outputs");
  EXPECT_THAT(on("login", {"sh", "-c", "cd outputs && rlrun --hosts node1 -- api_mixed"}),
              ExitsWith(0));
  EXPECT_THAT(leftovers(), IsEmpty());
}

TEST_F(Packaged, ANodeThatLacksAPackageOrTheVersionIsNamed) {
  const std::string job = submit("exec rlrun --symmetric -- sh -c 'echo held; sleep 600'");
  ASSERT_TRUE(job_says(job, "held"));
  const auto run_on = [&](const std::string& host) {
    return on("login", {rlrun_, "attach", "--", python_, "-c",
                        "import rlrun, numpy; rlrun.init(); print(rlrun.task(numpy.shape, "
                        "on={'hostname': '" +
                            host + "'}).call(numpy.ones(99999)).get())"});
  };
  EXPECT_THAT(run_on("node1"), ExitsWith(0, "(99999,)"));
  ASSERT_THAT(on("node2", {"sh", "-c", "mount -t tmpfs tmpfs venv/lib/*/site-packages"}),
              ExitsWith(0));
  EXPECT_THAT(run_on("node2"),
              AllOf(ExitsWith(1, " on node2 "), ExitsWith(1, "cannot import rlrun")));
  const std::string oldest = in_cache("oldest_python/bin/python");
  if (!std::filesystem::exists(oldest)) GTEST_SKIP() << "there is no Python 3.10";
  ASSERT_THAT(
      on("node3",
         {"sh", "-c", "mount -t tmpfs tmpfs venv && mkdir venv/bin && ln -s $0 venv/bin", oldest}),
      ExitsWith(0));
  EXPECT_THAT(run_on("node3"),
              AllOf(ExitsWith(1, " on node3 "),
                    ExitsWith(1, "is Python 3.10 on this node, but the driver has 3.")));
}

using Python = Bed;

TEST_F(Python, ANotebookAttachesToAJobRedefinesAnActorAndIsInterrupted) {
  const std::string job = submit("exec rlrun --symmetric -- sh -c 'echo held; sleep 600'");
  ASSERT_TRUE(job_says(job, "held"));
  EXPECT_THAT(
      on("login", python_with_rlrun() + Words{SOURCE_DIR "/tests/programs/notebook.py", job}),
      ExitsWith(0, "the notebook went on"));
  EXPECT_TRUE(eventually([&] { return status_of(job).at("actors").as_array().empty(); }));
}

TEST_F(Python, ACollectiveGroupRunsGlooAcrossNodesAndComesBackWhole) {
  const std::string job = submit("exec rlrun --symmetric -- " + shell_line(python_with_rlrun()) +
                                     " " SOURCE_DIR "/examples/python/collective.py",
                                 "--mem=2G");
  EXPECT_THAT(finish(job), ExitsWith(0, "2 ranks came back together"));
}

}  // namespace
}  // namespace rlrun::test

// `--remote-head`, from a login host that stands for a laptop: no node can connect to it, it
// reaches only node1, and none of its files is on a node.
#include "base/os/files.hpp"
#include "base/text.hpp"
#include "cluster/bed.hpp"
#include "support/training.hpp"

namespace rlrun::test {
namespace {

class RemoteHead : public Bed {
 protected:
  void SetUp() override {
    Bed::SetUp();
    if (IsSkipped()) return;
    make_folders(project_);
    for (const std::string& node : nodes_) {
      ASSERT_THAT(on(node, {"sh", "-ec", R"(
          ip rule add pref 1 ipproto tcp sport 22 lookup main
          ip rule add pref 2 to 10.77.0.100 prohibit
          mkdir /run/torch && [ ! -d "$3" ] || mount --bind "$3" /run/torch
          for folder in "$1" "$2" ~root; do mount -t tmpfs tmpfs "$folder"; done
          mkdir -p "$3" && mount --bind /run/torch "$3")",
                            "sh", project_, BUILD_DIR, in_cache("torch")}),
                  ExitsWith(0));
    }
    ASSERT_THAT(on("login", {"ip", "route", "add", "prohibit", "10.77.0.102/31"}), ExitsWith(0));
  }

  [[nodiscard]] Running start(const Words& command) const {
    return start_on("login", Words{"env", "--chdir=project"} + command);
  }
  [[nodiscard]] Outcome run(const Words& command) const { return start(command).finish(); }
  /// Returns whether a head's folder on `host`, or the copy of one, has that path.
  [[nodiscard]] bool has(const std::string& host, const std::string& path) const {
    return on(host, {"sh", "-c", "ls -d ~root/.local/state/rlrun/heads/*/" + path}).status == 0;
  }

  /// Trains the example on three hosts, with the laptop cut off for a minute from the first step
  /// on.
  void expect_to_train_through_a_cut(const Words& launch) const {
    std::filesystem::copy(kReverseToml, project_ / "run.toml");
    Running launcher = start(launch + Words{"rlrun", "train", "run.toml"} + kShortRun);
    ASSERT_TRUE(eventually([&] { return has("node1", "work/outputs/reverse"); }, 3 * kPatience))
        << launcher.output();
    control({"cut", "login"});
    EXPECT_FALSE(eventually([&] { return exists(project_ / "outputs"); }, 60s));
    EXPECT_TRUE(eventually([&] { return has("node2", "work/outputs/reverse/final"); }));
    control({"heal", "login"});
    ASSERT_THAT(launcher.finish(), ExitsWith(0, "the connection is back"));
    const TrainingRun trained(project_ / "outputs/reverse");
    EXPECT_EQ(trained.weights(), unbroken_weights(kShortRun));
    EXPECT_THAT(trained.events("start"), testing::Contains(HasSubstr("on node3")));
    EXPECT_THAT(run({"rlrun", "logs"}), ExitsWith(0, "step 40"));
    EXPECT_FALSE(has("node1", "") || has("node2", ""));
    EXPECT_THAT(files_matching(project_, "fetched-*"), IsEmpty());
    expect_nothing_left();
  }

  void describe_cloud() const {
    make_folders(user_.folder / "vms");
    std::filesystem::copy(SOURCE_DIR "/tests/programs/mock_cloud.sh", user_.folder / "mock");
    user_.folder.write("lab.toml", R"(
      commands = {create = "./mock create", list = "./mock list", delete = "./mock delete"}
      timeouts = {list_lag = 1, list_interval = 0.5}
      pools.small.count = 3)");
    // The VMs have no key of the user's.
    for (const std::string& node : nodes_) {
      ASSERT_THAT(on(node, {"mount", "--bind", "/dev/null", "/etc/ssh/user_key"}), ExitsWith(0));
    }
  }
  [[nodiscard]] bool has_vms() const { return !std::filesystem::is_empty(user_.folder / "vms"); }

  const std::filesystem::path project_ = user_.folder / "project";
};

TEST_F(RemoteHead, R4_TheExampleTrainsOnHostsWhileTheLaptopIsAway) {
  if (!std::filesystem::exists(kRlrun + "-train")) GTEST_SKIP() << "this build has no LibTorch";
  expect_to_train_through_a_cut({"rlrun", "--remote-head", "--hosts", "node[1-3]", "--"});
}

TEST_F(RemoteHead, R4_TheExampleTrainsOnVmsWhileTheLaptopIsAwayAndNoneIsLeft) {
  if (!std::filesystem::exists(kRlrun + "-train")) GTEST_SKIP() << "this build has no LibTorch";
  describe_cloud();
  expect_to_train_through_a_cut({"rlrun", "--remote-head", "--cloud", "../lab.toml", "--"});
  EXPECT_FALSE(has_vms());
}

TEST_F(RemoteHead, AClusterThatStaysOutlivesTheLaptopAndIsReachedThroughAJumpHost) {
  const Words add_jump_host{"sh", "-ec", R"(
      { cat /etc/ssh/ssh_config; printf '%s\n' 'Host far' 'HostName node2' 'ProxyJump node1'; } >/run/config
      mount --bind /run/config /etc/ssh/ssh_config)"};
  ASSERT_THAT(on("login", add_jump_host), ExitsWith(0));
  user_.folder.write("project/it's $(in)", "given");
  ASSERT_THAT(run({"rlrun", "up", "--remote-head", "--hosts", "far,node3", "--name", "lab"}),
              ExitsWith(0, "\nlab\n"));
  reboot_login();
  ASSERT_THAT(on("login", add_jump_host), ExitsWith(0));
  EXPECT_EQ(live_nodes(), "node2 node3");
  EXPECT_THAT(run({"rlrun", "list"}), ExitsWith(0, "remote"));
  EXPECT_THAT(run({"rlrun", "attach", "--", "roll_call", "compare"}),
              ExitsWith(0, "same on node3"));
  EXPECT_THAT(run({"rlrun", "attach", "--", "sh", "-c", R"(cat "$0" >out; exit 7)", "it's $(in)"}),
              ExitsWith(7));
  EXPECT_EQ(read_file(project_ / "out"), "given");

  const Running dashboard = start({"rlrun", "dashboard", "--port", "8765"});
  ASSERT_TRUE(dashboard.says("http://")) << dashboard.output();
  EXPECT_THAT(run({"curl", "--silent", "--include", "--noproxy", "*", "http://127.0.0.1:8765/"}),
              ExitsWith(0, "HTTP/1.1 "));
  EXPECT_THAT(run({"rlrun", "down"}), ExitsWith(0, "cluster lab is down"));
  dashboard.signal(SIGTERM);
  EXPECT_THAT(run({"rlrun", "list"}), ExitsWith(0, "no clusters"));
}

TEST_F(RemoteHead, VmsStayUntilTheirResultsAreFetchedAndAFolderThatWouldBeLostIsRefused) {
  describe_cloud();
  ASSERT_THAT(run({"rlrun", "up", "--remote-head", "--cloud", "../lab.toml"}), ExitsWith(0));
  if (std::filesystem::exists(kRlrun + "-train")) {
    std::filesystem::copy(kReverseToml, project_ / "run.toml");
    EXPECT_THAT(run({"env", "RLRUN_CLUSTER=lab", "rlrun", "train", "run.toml", "--set",
                     "output_dir=/run/scratch/out"}),
                ExitsWith(1, "/run/scratch/out"));
  }
  ASSERT_THAT(
      on("node1", {"sh", "-c", "cd ~root/.local/state/rlrun/heads/*/work && echo kept >late"}),
      ExitsWith(0));
  ASSERT_THAT(on("login", {"ip", "route", "add", "prohibit", "10.77.0.101"}), ExitsWith(0));
  EXPECT_THAT(run({"rlrun", "down"}), ExitsWith(1, "keeps its files and any VMs"));
  EXPECT_TRUE(has_vms());
  ASSERT_THAT(on("login", {"ip", "route", "delete", "prohibit", "10.77.0.101"}), ExitsWith(0));
  EXPECT_THAT(run({"rlrun", "down"}), ExitsWith(0));
  EXPECT_EQ(read_file(project_ / "late"), "kept\n");
  EXPECT_FALSE(has_vms());
  expect_nothing_left();
}

TEST_F(RemoteHead, AResultThatIsNewerHereIsKeptBesideItAndALinkedFolderStaysALink) {
  make_folders(user_.folder / "disk");
  create_directory_symlink("../disk", project_ / "outputs");
  const std::string log = user_.folder.write("project/log", "");
  ASSERT_THAT(run({"rlrun", "up", "--remote-head", "--hosts", "node1"}), ExitsWith(0));
  ASSERT_THAT(on("node1", {"sh", "-c",
                           "cd ~root/.local/state/rlrun/heads/*/work && echo there >log && "
                           "echo model >outputs/final"}),
              ExitsWith(0));
  std::filesystem::last_write_time(log, std::filesystem::last_write_time(log) + 1h);
  EXPECT_THAT(run({"rlrun", "down"}), ExitsWith(0, "some files were newer here"));
  EXPECT_EQ(run({"sh", "-c", "cat log $(find fetched-* -type f)"}).output, "there\n");
  EXPECT_EQ(read_file(user_.folder / "disk/final"), "model\n");
}

TEST_F(RemoteHead, ALinkToTheUsersKeysIsRefusedUnlessItIsIgnored) {
  const std::filesystem::path home = user_.folder / "people/me";
  user_.folder.write("people/me/.ssh/id", "key");
  make_folders(user_.folder / "disk");
  create_directory_symlink(user_.folder / "disk", project_ / "data");
  const Words launch = Words{"env", "HOME=" + home.string(), "rlrun", "--remote-head"} +
                       Words{"--hosts", "node1", "--", "test", "!", "-e", "data/all"};
  const auto expect_refusal = [&](const std::string& link, const std::filesystem::path& target,
                                  const std::string& cause) {
    create_symlink(target, project_ / link);
    EXPECT_THAT(run(launch), ExitsWith(1, cause));
    remove(project_ / link);
  };
  expect_refusal("data/all", home.parent_path(), "data/all holds your home folder");
  expect_refusal("two\nlines \\#101 é", home, "holds your home folder");
  expect_refusal("keys", home / ".ssh", "keys leads to your keys in ~/.ssh");
  expect_refusal("data/key", home / ".ssh/id", "data/key leads to your keys in ~/.ssh");
  user_.folder.write("dotfiles/other", "key");
  create_symlink(user_.folder / "dotfiles/other", home / ".ssh/other");
  expect_refusal("dot", user_.folder / "dotfiles", "dot/other leads to your keys in ~/.ssh/other");
  expect_refusal("latest", user_.folder / "gone", "cannot read all of the working folder");

  create_directory_symlink(home, project_ / "data/all");
  user_.folder.write("project/.rlrunignore", "data/all\n");
  EXPECT_THAT(run(launch), ExitsWith(0));
}

TEST_F(RemoteHead, S5_AHeadThatLaunchesInACloudItselfKeepsItsFilesWhileItMayHaveVms) {
  describe_cloud();
  ASSERT_THAT(on("node1", {"umount", "/etc/ssh/user_key"}), ExitsWith(0));
  std::filesystem::copy(test_program("roll_call"), project_);
  user_.folder.write("project/lab.toml", fmt::format(R"(
      timeouts = {{list_lag = 1, list_interval = 0.5}}
      pools.small = {{min = 0, max = 1, resources.slot = 1}}
      [commands]
      create = "cd {0} && ./mock create"
      list = "cd {0} && ./mock list"
      delete = "cd {0} && test ! -e refuse && ./mock delete")",
                                                     user_.folder.path().string()));
  make_folders(user_.folder / "vms/1");  // So that the first VM is node2.
  for (const char* file : {"refuse", "project/release", "project/forget", "project/end"})
    user_.folder.write(file, "");
  EXPECT_THAT(run({"rlrun", "--remote-head", "--hosts", "node1", "--", "rlrun", "--cloud",
                   "lab.toml", "--", "./roll_call", "hold", "1", "0"}),
              AllOf(ExitsWith(1, "is on node2"), ExitsWith(1, "keeps its files and any VMs")));
  EXPECT_TRUE(std::filesystem::exists(user_.folder / "vms/2"));
  std::filesystem::remove(user_.folder / "refuse");
  EXPECT_THAT(run({"rlrun", "down"}), ExitsWith(0));
  EXPECT_FALSE(std::filesystem::exists(user_.folder / "vms/2"));
}

TEST_F(RemoteHead, WhenTheHeadsHostIsLostTheSecondHostsCopyIsFetched) {
  ASSERT_THAT(on("login", {"ip", "route", "delete", "prohibit", "10.77.0.102/31"}), ExitsWith(0));
  ASSERT_THAT(run({"rlrun", "up", "--remote-head", "--hosts", "node1,node2"}), ExitsWith(0));
  ASSERT_THAT(
      on("node1", {"sh", "-c", "cd ~root/.local/state/rlrun/heads/*/work && echo kept >late"}),
      ExitsWith(0));
  ASSERT_TRUE(eventually([&] { return has("node2", "work/late"); }));
  control({"crash", "node1"});
  EXPECT_THAT(run({"rlrun", "fetch"}), ExitsWith(0, "the copy on node2"));
  EXPECT_EQ(read_file(project_ / "late"), "kept\n");
  EXPECT_THAT(run({"rlrun", "down", "--discard"}), ExitsWith(0));
}

}  // namespace
}  // namespace rlrun::test

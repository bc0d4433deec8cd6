// `--cloud`, with the real aws command against moto. The instances' addresses are those of node1
// to node3, and moto runs on node4.
#include <fmt/format.h>

#include "base/text.hpp"
#include "cluster/bed.hpp"
#include "support/training.hpp"

namespace rlrun::test {
namespace {

class Aws : public Bed {
 protected:
  void SetUp() override {
    Environment& variables = user_.environment;
    const std::string moto = in_cache("cloud/bin/moto_server");
    std::erase_if(variables, [](const auto& entry) { return entry.first.starts_with("AWS_"); });
    variables.insert({{"AWS_ACCESS_KEY_ID", "test"},
                      {"AWS_SECRET_ACCESS_KEY", "test"},
                      {"AWS_EC2_METADATA_DISABLED", "true"},
                      {"AWS_CONFIG_FILE", "/dev/null"},
                      {"AWS_SHARED_CREDENTIALS_FILE", "/dev/null"}});
    variables["no_proxy"] = "10.77.0.104";
    variables["PATH"] = "/usr/bin:" + variables["PATH"];
    nodes_.emplace_back("node4");
    Bed::SetUp();
    nodes_.pop_back();
    if (IsSkipped()) return;
    hide_files_from(nodes_);
    moto_.emplace(start_on("node4", {moto, "--host=10.77.0.104", "--port=5000"}));
    ASSERT_TRUE(moto_->says("Running on")) << "run scripts/setup cloud\n" << moto_->output();

    const std::string vpc = ec2({"create-vpc", "--cidr-block=10.77.0.0/24", "--query=Vpc.VpcId"});
    const std::string subnet = ec2({"create-subnet", "--vpc-id=" + vpc,
                                    "--cidr-block=10.77.0.96/28", "--query=Subnet.SubnetId"});
    // Someone else's, which takes the login host's address.
    std::ignore = ec2({"run-instances", "--image-id=ami-12c6146b", "--subnet-id=" + subnet});
    user_.folder.write("lab.toml", fmt::format(R"(
      aws = {{region = "us-east-1", endpoint_url = "http://10.77.0.104:5000"}}
      timeouts = {{list_lag = 2, list_interval = 60}}
      [pools.cpu]
      image = "ami-12c6146b"
      type = "c5.large"
      count = 2
      spot = true
      network = "{}"
      labels.rack = "a"
      request = '{{"TagSpecifications": [{{"ResourceType": "instance", "Tags": [{{"Key": "team", "Value": "rl"}}]}}]}}'
      setup = ["echo once >>~/set-up"])",
                                               subnet));
  }

  void TearDown() override {
    moto_.reset();
    Bed::TearDown();
  }

  /// The first line that it prints.
  [[nodiscard]] std::string ec2(const Words& words) const {
    const Outcome outcome = on(
        "login",
        Words{"aws", "ec2"} + words +
            Words{"--region=us-east-1", "--endpoint-url=http://10.77.0.104:5000", "--output=text"});
    EXPECT_THAT(outcome, ExitsWith(0));
    return outcome.output.substr(0, outcome.output.find('\n'));
  }

  [[nodiscard]] std::string running(
      const std::string& field,
      const std::string& filter = "Name=instance-state-name,Values=pending,running") const {
    return ec2({"describe-instances", "--filters",
                "Name=instance-state-name,Values=pending,running", filter,
                "--query=Reservations[].Instances[]." + field});
  }

  std::optional<Running> moto_;
};

TEST_F(Aws, R4_APreemptedVmIsReplacedTheExampleEndsWithTheSameWeightsAndDownLeavesNone) {
  ASSERT_THAT(on("login", {"rlrun", "up", "--cloud", "lab.toml", "--node-timeout=5"}),
              ExitsWith(0, "\nlab\n"));
  EXPECT_EQ(live_nodes(), "login node1 node2");
  EXPECT_EQ(running("InstanceLifecycle", "Name=tag:team,Values=rl"), "spot\tspot");
  EXPECT_EQ(on("node1", {"sh", "-c", "cat ~root/set-up"}).output, "once\n");

  const std::string victim = running("InstanceId", "Name=private-ip-address,Values=10.77.0.102");
  std::ignore = ec2({"terminate-instances", "--instance-ids", victim});
  control({"crash", "node2"});
  nodes_ = {"node1", "node3"};
  EXPECT_TRUE(eventually([&] { return live_nodes() == "login node1 node3"; }))
      << on("login", {"cat", "home/logs/lab.log"});

  if (std::filesystem::exists(kRlrun + "-train")) {
    ASSERT_THAT(on("login", Words{"env", "RLRUN_CLUSTER=lab"} + kTrain + kShortRun), ExitsWith(0));
    EXPECT_EQ(TrainingRun(user_.folder / "outputs/reverse").weights(), unbroken_weights(kShortRun));
  }
  EXPECT_THAT(on("login", {"rlrun", "down"}), ExitsWith(0));
  EXPECT_EQ(running("PrivateIpAddress"), "10.77.0.100");
  EXPECT_THAT(leftovers(), IsEmpty());
}

TEST_F(Aws, S5_WithAllOfRlrunKilledAndItsHomeGoneDownFindsTheVmsByTheirTag) {
  // The profile has no keys, so those of the environment must stay in force.
  user_.environment["AWS_CONFIG_FILE"] = user_.folder.write("aws-config", "[profile lab]\n");
  user_.environment["AWS_PROFILE"] = "lab";
  ASSERT_THAT(on("login", {"rlrun", "up", "--cloud", "lab.toml"}), ExitsWith(0));
  reboot_login();
  std::filesystem::remove_all(user_.folder / "home");
  EXPECT_THAT(on("login", {"rlrun", "up", "--cloud", "lab.toml"}), ExitsWith(1, "or has left VMs"));
  EXPECT_THAT(on("login", {"rlrun", "down", "--cloud", "lab.toml"}), ExitsWith(0, "deleted i-"));
  EXPECT_EQ(running("PrivateIpAddress"), "10.77.0.100");
  expect_nothing_left();
}

}  // namespace
}  // namespace rlrun::test

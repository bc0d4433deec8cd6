// Several hosts with real Slurm and sshd, made for one test by tests/testbed/testbed.
#pragma once

#include <optional>

#include "support/running.hpp"

namespace rlrun::test {

/// The hosts are login, and node1 to node3 or more. The user's folder is shared by all, and `rlrun`
/// is on the path.
class Bed : public testing::Test {
 protected:
  void SetUp() override;
  void TearDown() override;

  /// In place of `SetUp`, for tests that train. The user's folder then has examples/.
  void set_up_for_training();

  /// Before the set-up: the hosts run the newest Slurm that Debian has, and not Debian 12's.
  void use_newest_slurm() { user_.environment["TESTBED_SLURM"] = in_cache("slurm"); }

  /// Runs a command of the bed's own, such as {"crash", "node2"}.
  void control(const Words& arguments) const;
  [[nodiscard]] Running start_on(const std::string& host, const Words& command) const;
  [[nodiscard]] Outcome on(const std::string& host, const Words& command) const {
    return start_on(host, command).finish();
  }

  /// Starts it on the login host, where `signal_launcher` can find it.
  [[nodiscard]] Running start_launcher(const Words& command) const {
    return start_on("login",
                    Words{"sh", "-c", R"(echo $$ >launcher && exec "$@")", "sh"} + command);
  }
  void signal_launcher(const std::string& signal) const {
    EXPECT_THAT(on("login", {"sh", "-c", "kill -" + signal + " $(cat launcher)"}), ExitsWith(0));
  }
  /// So that nothing of rlrun can clear up.
  void reboot_login() const {
    for (const char* step : {"crash", "boot"}) control({step, "login"});
  }

  /// Both return the job's id. `lines` become a batch script for three nodes.
  [[nodiscard]] std::string submit_file(const std::string& path) const;
  [[nodiscard]] std::string submit(const std::string& lines, const std::string& options = "") const;
  [[nodiscard]] std::string output_of_job(const std::string& job) const;
  [[nodiscard]] bool job_says(const std::string& job, const std::string& text) const;
  /// What `scontrol` shows.
  [[nodiscard]] std::string describe_job(const std::string& job) const;
  /// The status is the one that Slurm recorded.
  [[nodiscard]] Outcome finish(const std::string& job) const;

  /// As the login host sees it.
  [[nodiscard]] boost::json::value status_of(const std::string& job) const;
  /// How much of a resource each node offers, in rising order, in a job that `sbatch` submits with
  /// its options. The job must end well. The file `cpus` then has PROGRAM's SLURM_CPUS_ON_NODE.
  [[nodiscard]] std::vector<long> offers_under(const Words& sbatch,
                                               const std::string& resource) const;
  /// Its entry in the status of the only cluster, once it is alive.
  [[nodiscard]] boost::json::value actor(const std::string& name) const;
  /// False if `host` has no such process.
  [[nodiscard]] bool signal(const std::string& name, const std::string& host,
                            const boost::json::value& pid) const;
  /// The command lines of all on the nodes that is neither Slurm's nor the bed's, and of any
  /// rlrun or ssh on the login host.
  [[nodiscard]] Words leftovers() const;

  /// Takes the build, the home folder and the user's own folders from the nodes, and leaves them
  /// empty ones.
  void hide_files_from(const Words& hosts) const;
  /// Such as "node1 node2", of the cluster that the login host sees.
  [[nodiscard]] std::string live_nodes() const;
  void expect_nothing_left() const;

  User user_;
  Words nodes_{"node1", "node2", "node3"};

 private:
  bool up_ = false;
};

}  // namespace rlrun::test

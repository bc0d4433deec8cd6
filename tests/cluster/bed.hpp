// Several hosts with real Slurm and sshd, made for one test by tests/testbed/testbed.
#pragma once

#include <optional>

#include "support/running.hpp"

namespace rlrun::test {

/// The hosts are login and node1 to node3. The user's folder is shared by all, and `rlrun` is on
/// the path.
class Bed : public testing::Test {
 protected:
  void SetUp() override;
  void TearDown() override;

  /// Runs a command of the bed's own, such as {"crash", "node2"}.
  void control(const Words& arguments) const;
  [[nodiscard]] Running start_on(const std::string& host, const Words& command) const;
  [[nodiscard]] Outcome on(const std::string& host, const Words& command) const {
    return start_on(host, command).finish();
  }

  /// Both return the job's id. `lines` become a batch script for three nodes.
  [[nodiscard]] std::string submit_file(const std::string& path) const;
  [[nodiscard]] std::string submit(const std::string& lines, const std::string& options = "") const;
  [[nodiscard]] std::string output_of_job(const std::string& job) const;
  [[nodiscard]] bool job_says(const std::string& job, const std::string& text) const;
  /// The status is the one that Slurm recorded.
  [[nodiscard]] Outcome finish(const std::string& job) const;

  /// As the login host sees it.
  [[nodiscard]] boost::json::value status_of(const std::string& job) const;
  /// The command lines of all on the nodes that is neither Slurm's nor the bed's.
  [[nodiscard]] Words leftovers() const;

  User user_;

 private:
  bool up_ = false;
};

}  // namespace rlrun::test

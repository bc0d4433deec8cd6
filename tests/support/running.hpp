// Real processes, with their output captured.
#pragma once

#include <boost/json.hpp>

#include "base/os/environment.hpp"
#include "base/process/child.hpp"
#include "support/basics.hpp"

namespace rlrun::test {

using Words = std::vector<std::string>;
Words operator+(Words first, const Words& second);

/// TEST_PACK is the folder that `scripts/gpu-test --pack` has written, when the tests run from it.
inline const std::string kRlrun = variable("TEST_PACK").value_or(BUILD_DIR) + "/bin/rlrun";
inline std::string test_program(const std::string& name) { return BUILD_DIR "/tests/bin/" + name; }

/// Where scripts/setup has put it.
std::string in_cache(const std::string& path);
/// The command of a Python that has this build's package, torch and Jupyter's kernel.
inline Words python_with_rlrun() {
  return {"env", "PYTHONPATH=" BUILD_DIR "/lib/rlrun/python", in_cache("pytest/bin/python")};
}
/// The first that it started. Throws if it has none.
int child_of(int pid);

struct Outcome {
  int status = 0;
  std::string output;  ///< Both streams.
};

/// Matches an outcome, and shows the output if it does not.
MATCHER_P(ExitsWith, status, "") { return arg.status == status; }
MATCHER_P2(ExitsWith, status, text, "") {
  return arg.status == status && arg.output.find(text) != std::string::npos;
}
std::ostream& operator<<(std::ostream& out, const Outcome& outcome);

/// The process and its group are killed with this object.
class Running {
 public:
  Running(const Words& arguments, Environment environment, const std::string& folder = "");

  [[nodiscard]] int pid() const { return child_.pid(); }
  void signal(int number) const { child_.signal(number); }
  [[nodiscard]] std::string output() const;
  [[nodiscard]] bool says(const std::string& text) const;
  /// Fails the test if the process does not end in time.
  Outcome finish(Duration limit = 3 * kPatience);

 private:
  Fd output_ = make_memory_file("output");
  Child child_;
};

/// A user with an RLRUN_HOME and a working folder of their own, outside any cluster or Slurm job.
class User {
 public:
  User();

  [[nodiscard]] Running start(const Words& arguments) const {
    return {arguments, environment, folder.path()};
  }
  [[nodiscard]] Outcome run(const Words& arguments) const { return start(arguments).finish(); }
  /// Of `rlrun status --json`, once there is a cluster.
  [[nodiscard]] boost::json::value status() const;

  Scratch folder;
  Environment environment = current_environment();
};

/// Null if `status` has no live actor of that name.
const boost::json::value* live_actor(const boost::json::value& status, const std::string& name);
std::vector<boost::json::value> read_json_lines(const std::filesystem::path& path);

}  // namespace rlrun::test

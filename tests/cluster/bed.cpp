#include "cluster/bed.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <thread>

#include "base/ids.hpp"
#include "base/os/files.hpp"
#include "base/text.hpp"

namespace rlrun::test {
namespace {

const std::string kTestbed = SOURCE_DIR "/tests/testbed/testbed";

}  // namespace

void Bed::SetUp() {
  if (geteuid() != 0) GTEST_SKIP() << "the test bed makes network namespaces, which needs root";
  user_.environment["TESTBED_NAME"] = fmt::format("rlrun-{:08x}", random_number() >> 32U);
  user_.environment["TESTBED_DIR"] = user_.folder / "bed";
  user_.environment["PATH"] = BUILD_DIR "/bin:" BUILD_DIR "/tests/bin:" + user_.environment["PATH"];
  up_ = true;
  control({"up", std::to_string(nodes_.size())});
}

void Bed::TearDown() {
  if (up_) control({"down"});
}

void Bed::set_up_for_training() {
  if (!std::filesystem::exists(kRlrun + "-train")) GTEST_SKIP() << "this build has no LibTorch";
  std::filesystem::create_directory_symlink(SOURCE_DIR "/examples", user_.folder / "examples");
  Bed::SetUp();
}

void Bed::control(const Words& arguments) const {
  ASSERT_THAT(user_.run(Words{kTestbed} + arguments), ExitsWith(0));
}

Running Bed::start_on(const std::string& host, const Words& command) const {
  return user_.start(Words{kTestbed, "run", host} + command);
}

std::string Bed::submit_file(const std::string& path) const {
  const Outcome outcome = on("login", {"sbatch", "--parsable", path});
  EXPECT_THAT(outcome, ExitsWith(0));
  return split(outcome.output, '\n').at(0);
}

std::string Bed::submit(const std::string& lines, const std::string& options) const {
  return submit_file(user_.folder.write(
      "job.sh", fmt::format("#!/bin/bash\n#SBATCH --nodes=3 --no-kill {}\n{}\n", options, lines)));
}

std::string Bed::output_of_job(const std::string& job) const {
  const std::string path = user_.folder / fmt::format("slurm-{}.out", job);
  return std::filesystem::exists(path) ? read_file(path) : "";
}

bool Bed::job_says(const std::string& job, const std::string& text) const {
  return eventually([&] { return output_of_job(job).find(text) != std::string::npos; });
}

std::string Bed::describe_job(const std::string& job) const {
  return on("login", {"scontrol", "--oneliner", "show", "job", job}).output;
}

Outcome Bed::finish(const std::string& job) const {
  std::string line;
  const auto has_ended = [&] {
    std::this_thread::sleep_for(200ms);  // Asking is not cheap, and the job needs the cores.
    line = describe_job(job);
    return std::ranges::any_of(Words{"COMPLETED", "FAILED", "CANCELLED"}, [&](const auto& state) {
      return line.find("JobState=" + state) != std::string::npos;
    });
  };
  EXPECT_TRUE(eventually(has_ended, 4 * kPatience)) << line;
  const std::string code =
      line.substr(line.find(" ExitCode=") + std::string_view(" ExitCode=").size());
  return {ExitStatus{std::stoi(code), std::stoi(code.substr(code.find(':') + 1))}.as_code(),
          output_of_job(job)};
}

boost::json::value Bed::status_of(const std::string& job) const {
  const Outcome outcome = on("login", {"rlrun", "status", "--json", "--cluster", job});
  EXPECT_THAT(outcome, ExitsWith(0));
  return boost::json::parse(outcome.output);
}

std::vector<long> Bed::offers_under(const Words& sbatch, const std::string& resource) const {
  const std::string script = user_.folder.write("job.sh", R"(#!/bin/sh
exec rlrun --symmetric -- sh -c 'echo $SLURM_CPUS_ON_NODE >cpus; rlrun status --json >status')");
  std::filesystem::remove(user_.folder / "status");
  const Outcome submitted = on("login", sbatch + Words{"--parsable", script});
  EXPECT_THAT(submitted, ExitsWith(0));
  EXPECT_THAT(finish(std::string(split_lines(submitted.output).back())), ExitsWith(0))
      << shell_line(sbatch);
  const boost::json::value status = read_json_lines(user_.folder / "status").at(0);
  std::vector<long> amounts;
  for (const auto& node : status.at("nodes").as_array()) {
    amounts.push_back(node.at("resources").at(resource).as_int64());
  }
  std::ranges::sort(amounts);
  return amounts;
}

boost::json::value Bed::actor(const std::string& name) const {
  Outcome status;
  boost::json::value found;
  EXPECT_TRUE(eventually([&] {
    status = on("login", {"rlrun", "status", "--json"});
    if (status.status != 0) return false;
    const boost::json::value all = boost::json::parse(status.output);
    if (const auto* live = live_actor(all, name)) found = *live;
    return !found.is_null();
  })) << status;
  return found;
}

bool Bed::signal(const std::string& name, const std::string& host,
                 const boost::json::value& pid) const {
  return on(host, {"kill", "-s", name, boost::json::serialize(pid)}).status == 0;
}

Words Bed::leftovers() const {
  const std::set<std::string> expected{"munged", "sshd", "slurmd", "slurmstepd", "ps"};
  Words found;
  for (const std::string& node : nodes_) {
    for (const std::string& line :
         split(on(node, {"ps", "-e", "-o", "comm=", "-o", "args="}).output, '\n')) {
      if (line.empty() || line.ends_with("sleep infinity") ||
          expected.contains(line.substr(0, line.find(' ')))) {
        continue;
      }
      found.push_back(fmt::format("{}: {}", node, line));
    }
  }
  return found + split(on("login", {"pgrep", "--list-full", "^(rlrun.*|ssh)$"}).output, '\n');
}

void Bed::expect_nothing_left() const {
  EXPECT_TRUE(eventually([&] { return leftovers().empty(); }))
      << testing::PrintToString(leftovers());
}

void Bed::hide_files_from(const Words& hosts) const {
  const std::string script =
      R"(for folder in "$@" ~root; do mkdir -p "$folder" && mount -t tmpfs tmpfs "$folder" || exit; done)";
  for (const std::string& host : hosts) {
    ASSERT_THAT(on(host, {"sh", "-c", script, "sh", user_.folder / "home", user_.folder / "outputs",
                          BUILD_DIR}),
                ExitsWith(0));
  }
}

std::string Bed::live_nodes() const {
  const Outcome outcome = on("login", {"rlrun", "status", "--json"});
  if (outcome.status != 0) return outcome.output;
  std::multiset<std::string> names;
  const boost::json::value status = boost::json::parse(outcome.output);
  for (const auto& node : status.at("nodes").as_array()) {
    if (node.at("state") == "alive") names.emplace(node.at("hostname").as_string());
  }
  return fmt::format("{}", fmt::join(names, " "));
}

}  // namespace rlrun::test

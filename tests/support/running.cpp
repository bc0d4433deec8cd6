#include "support/running.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <fstream>

#include "base/os/files.hpp"
#include "base/process/captured.hpp"
#include "base/text.hpp"

namespace rlrun::test {

Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

std::ostream& operator<<(std::ostream& out, const Outcome& outcome) {
  return out << "status " << outcome.status << " and the output:\n"
             << outcome.output.substr(0, 8 * kKiB);
}

Running::Running(const Words& arguments, Environment environment, const std::string& folder)
    : child_([&] {
        fcntl(output_.get(), F_SETFL, O_APPEND);
        const Fd nothing(open("/dev/null", O_RDONLY | O_CLOEXEC));
        return Child::spawn({.arguments = arguments,
                             .environment = std::move(environment),
                             .folder = folder,
                             .descriptors = {{STDIN_FILENO, nothing.get()},
                                             {STDOUT_FILENO, output_.get()},
                                             {STDERR_FILENO, output_.get()}},
                             .own_session = true});
      }()) {}

std::string Running::output() const {
  return read_file(fmt::format("/proc/self/fd/{}", output_.get()), 256 * kMiB);
}

bool Running::says(const std::string& text) const {
  return eventually([&] { return output().find(text) != std::string::npos; });
}

Outcome Running::finish(Duration limit) {
  if (!child_.wait_for(limit)) {
    ADD_FAILURE() << "a process did not end in time";
    signal(SIGKILL);
  }
  const int status = child_.wait().as_code();
  return {status, output()};
}

std::string in_cache(const std::string& path) { return cache_folder() / path; }

int child_of(int pid) {
  const auto child = parse_number<int>(
      split(output_of({"pgrep", "--oldest", "--parent", std::to_string(pid)}), '\n').at(0));
  return child.value();
}

User::User() {
  std::erase_if(environment, [](const auto& entry) {
    return (entry.first.starts_with("RLRUN_") && entry.first != "RLRUN_CACHE") ||
           entry.first.starts_with("SLURM") || entry.first == "CUDA_VISIBLE_DEVICES";
  });
  environment["RLRUN_HOME"] = folder / "home";
  environment["HF_HUB_OFFLINE"] = "1";
  // Tests share the cores, so a thread that spins at a barrier keeps out the one that it waits for.
  environment["OMP_WAIT_POLICY"] = "passive";
  // Or each `import torch` would compile it anew.
  environment.erase("PYTHONDONTWRITEBYTECODE");
}

boost::json::value User::status() const {
  Outcome outcome;
  EXPECT_TRUE(eventually([&] {
    outcome = run({kRlrun, "status", "--json"});
    return outcome.status == 0 &&
           !boost::json::parse(outcome.output).at("nodes").as_array().empty();
  })) << outcome;
  return boost::json::parse(outcome.output);
}

const boost::json::value* live_actor(const boost::json::value& status, const std::string& name) {
  for (const auto& actor : status.at("actors").as_array()) {
    if (actor.at("name").as_string() == name && actor.at("state") == "alive") return &actor;
  }
  return nullptr;
}

std::vector<boost::json::value> read_json_lines(const std::filesystem::path& path) {
  std::vector<boost::json::value> values;
  std::ifstream file(path);
  // A line without its end is still being written.
  for (std::string line; std::getline(file, line) && !file.eof();) {
    values.push_back(boost::json::parse(line));
  }
  return values;
}

}  // namespace rlrun::test

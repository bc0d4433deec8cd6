#include "launchers/slurm/controller.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "base/captured.hpp"
#include "base/text.hpp"

namespace rlrun::slurm {
namespace {

std::string ask_controller(const std::vector<std::string>& arguments) {
  Command command{arguments};
  // With these, people hide jobs from their own view, or make scancel ask first.
  std::erase_if(command.environment, [](const auto& entry) {
    return entry.first.starts_with("SQUEUE_") || entry.first.starts_with("SCANCEL_");
  });
  return Captured(arguments.front(), command).finish(std::chrono::seconds(30));
}

}  // namespace

std::optional<Duration> parse_duration(const std::string& text) {
  const std::size_t dash = text.find('-');
  const auto days = parse_number<long>(dash == std::string::npos ? "0" : text.substr(0, dash));
  long seconds = 0;
  for (const std::string& part : split(text.substr(dash + 1), ':')) {
    const auto number = parse_number<long>(part);
    if (!number) return std::nullopt;
    seconds = seconds * 60 + *number;
  }
  if (!days || text.empty()) return std::nullopt;
  return std::chrono::days(*days) + std::chrono::seconds(seconds);
}

Standing standing_of(const Job& job) {
  std::istringstream line(
      ask_controller({"squeue", "--noheader", "--jobs=" + job.name_for_commands,
                      "--Format=State,RestartCnt,TimeLimit,TimeLeft,Reason:100"}));
  Standing standing;
  std::string limit, left;
  line >> standing.state >> standing.restarts >> limit >> left >> standing.reason;
  standing.limit = parse_duration(limit);
  standing.left = parse_duration(left).value_or(Duration::zero());
  return standing;
}

std::string details_of(const Job& job) {
  return ask_controller(
      {"scontrol", "--details", "--oneliner", "show", "job", job.name_for_commands});
}

void requeue(const Job& job) { ask_controller({"scontrol", "requeue", job.name_for_commands}); }

bool signal_step(const Job& job, const std::string& name, int signal) {
  const auto lines = split(ask_controller({"squeue", "--steps", "--noheader",
                                           "--jobs=" + job.name_for_commands, "--format=%i %j"}),
                           '\n');
  const auto found = std::ranges::find_if(
      lines, [&](const std::string& line) { return line.ends_with(" " + name); });
  if (found == lines.end()) return false;
  ask_controller(
      {"scancel", fmt::format("--signal={}", signal), found->substr(0, found->find(' '))});
  return true;
}

}  // namespace rlrun::slurm

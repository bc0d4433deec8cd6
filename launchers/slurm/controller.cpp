#include "launchers/slurm/controller.hpp"

#include <rlrun/errors.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <sstream>

#include "base/text.hpp"
#include "launchers/slurm/relay.hpp"

namespace rlrun::slurm {
namespace {

/// Parses one line of `scontrol show` into KEY=VALUE pairs. User-supplied text can look like such
/// pairs, so two precautions are taken. The job's name, near the start of the line, is removed
/// first. For a repeated key the first value wins, since most other user-supplied text is at the
/// end.
Fields fields_of(std::string line) {
  if (const std::size_t name = line.find(" JobName="); name != std::string::npos) {
    line.erase(name, line.find(" UserId=", name) - name);
  }
  Fields fields;
  for (const std::string& word : split(line.substr(0, line.find('\n')), ' ')) {
    const std::size_t sign = word.find('=');
    if (sign != std::string::npos) fields.emplace(word.substr(0, sign), word.substr(sign + 1));
  }
  return fields;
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

std::vector<Fields> read_components(const std::string& details) {
  std::map<std::size_t, Fields> by_offset;
  for (const std::string& line : split(details, '\n')) {
    Fields fields = fields_of(line);
    if (!fields.contains("NumNodes")) continue;
    const std::string offset = fields.contains("HetJobOffset") ? fields["HetJobOffset"] : "";
    by_offset.emplace(parse_number<std::size_t>(offset).value_or(0), std::move(fields));
  }
  if (by_offset.empty()) throw Error("scontrol does not say how many nodes the job has");
  const auto components = std::views::values(by_offset);
  return {components.begin(), components.end()};
}

std::vector<Fields> components_of(const Job& job) {
  return read_components(ask_controller(
      {"scontrol", "--details", "--oneliner", "show", "job", job.name_for_commands}));
}

bool is_preempted_for_requeue(const Job& job) {
  Fields fields = components_of(job).front();
  const std::string& time = fields["PreemptTime"];
  if (fields["JobState"] != "RUNNING" || time.empty() || time == "None") return false;
  Fields partition = fields_of(
      ask_controller({"scontrol", "--oneliner", "show", "partition", fields["Partition"]}));
  return partition["PreemptMode"].find("REQUEUE") != std::string::npos;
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

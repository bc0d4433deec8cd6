#include "launchers/slurm/relay.hpp"

#include <rlrun/errors.hpp>

#include <fmt/format.h>

#include <thread>

#include "base/ids.hpp"
#include "base/log.hpp"
#include "base/os/files.hpp"
#include "base/process/captured.hpp"
#include "base/text.hpp"

namespace rlrun::slurm {
namespace {

namespace fs = std::filesystem;

constexpr const char* kRelayVariable = "RLRUN_SLURM_RELAY";
constexpr std::chrono::seconds kCommandLimit{30};
/// An answer begins with one of these, and goes on with the output or the error.
constexpr char kSucceeded = '+', kFailed = '-';
constexpr std::size_t kMaxRequestBytes = 4096;

/// Returns a request's command line, which has a word on each line.
std::vector<std::string> parse_request(const std::string& text) {
  if (text.size() > kMaxRequestBytes) {
    throw Error("a container's request is longer than the limit of " +
                format_bytes(kMaxRequestBytes));
  }
  const std::string name = text.substr(0, text.find('\n'));
  if (name != "squeue" && name != "scontrol" && name != "scancel")
    throw Error("a container may ask only for squeue, scontrol and scancel");
  return split(text, '\n');
}

std::string run_here(const std::vector<std::string>& arguments) {
  Command command{arguments};
  // The user's SQUEUE_* and SCANCEL_* could hide jobs from squeue, or make scancel ask for
  // confirmation.
  std::erase_if(command.environment, [](const auto& entry) {
    return entry.first.starts_with("SQUEUE_") || entry.first.starts_with("SCANCEL_");
  });
  return Captured(arguments.at(0), command).finish(kCommandLimit);
}

std::string run_through(const fs::path& folder, const std::vector<std::string>& arguments) {
  const std::string name = fmt::format("{:016x}", random_number());
  replace_file(folder / (name + ".request"), fmt::format("{}", fmt::join(arguments, "\n")));
  // The folder is listed, since NFS would remember that a name was not there.
  for (const TimePoint deadline = deadline_after(kCommandLimit); steady_now() < deadline;) {
    for (const fs::path& file : files_matching(folder, name + ".answer")) {
      const std::string answer = read_file(file);
      remove_files(folder, {file.filename()});
      if (!answer.starts_with(kSucceeded)) throw Error(answer.substr(1));
      return answer.substr(1);
    }
    std::this_thread::sleep_for(Relay::kInterval / 4);
  }
  throw Error(
      fmt::format("the batch script's rlrun has not run {} for this container", arguments.at(0)));
}

}  // namespace

Relay::Relay(fs::path folder, Environment& tasks) : folder_(std::move(folder)) {
  make_folders(folder_);
  fs::permissions(folder_, fs::perms::owner_all);
  // With this file, the folder never becomes empty, and so is not removed with an answer.
  replace_file(folder_ / "relay", "");
  tasks[kRelayVariable] = folder_;
}

Relay::~Relay() {
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
}

void Relay::serve() const {
  for (const fs::path& request : files_matching(folder_, "+([0-9a-f]).request")) {
    std::string answer;
    try {
      const std::string text = read_part(request, 0, kMaxRequestBytes + 1);
      remove_files(folder_, {request.filename()});
      answer = kSucceeded + run_here(parse_request(text));
    } catch (const Error& error) {
      answer = kFailed + std::string(error.what());
    }
    try {
      replace_file(fs::path(request).replace_extension(".answer"), answer);
    } catch (const Error& error) {
      report(error.what());
    }
  }
}

std::string ask_controller(const std::vector<std::string>& arguments) {
  const auto folder = variable(kRelayVariable);
  return folder ? run_through(*folder, arguments) : run_here(arguments);
}

}  // namespace rlrun::slurm

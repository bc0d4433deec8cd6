#include "launchers/remote/on_head.hpp"

#include <rlrun/errors.hpp>

#include <fmt/format.h>
#include <poll.h>
#include <sys/file.h>
#include <unistd.h>

#include <thread>

#include "base/log.hpp"
#include "base/os/files.hpp"
#include "base/text.hpp"
#include "launchers/cloud/cloud_state.hpp"
#include "launchers/cloud/teardown.hpp"
#include "launchers/common/subreaper.hpp"
#include "launchers/remote/plan.hpp"
#include "launchers/remote/remote_head.hpp"
#include "launchers/ssh/ssh.hpp"

namespace rlrun::remote {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr Duration kCopyInterval = 5s;

void say(const std::string& text) { write_all(STDOUT_FILENO, text, "cannot answer the launcher"); }

/// The launcher holds a lock for as long as it runs, which no reboot or reused pid can feign.
bool launcher_runs(const fs::path& folder) {
  return flock(open_to_append(folder / "lock").get(), LOCK_SH | LOCK_NB) != 0;
}

Connection second_of(const Plan& plan) {
  return {plan.others.front().host, plan.others.front().ssh_options};
}

/// Brings the second host's copy up to date. New files appear there together, and only then do old
/// ones go, so it always has a whole checkpoint.
void copy_work(const Plan& plan, const fs::path& folder) {
  const Connection second = second_of(plan);
  second.copy({"--delay-updates", "--delete-delay",
               fmt::format("--rsync-path=mkdir -p -m 700 {} && rsync", shell_word(copy_of(folder))),
               folder / "work", second.at(copy_of(folder) + "/")});
}

/// Copies the working folder again and again, and once more when `lifeline` ends.
int keep_copying(const Plan& plan, const fs::path& folder, int lifeline) {
  for (bool has_failed = false, is_last = false; !is_last;) {
    is_last = wait_readable(lifeline, kCopyInterval);
    try {
      copy_work(plan, folder);
      if (std::exchange(has_failed, false)) report("the working folder has a second copy again");
    } catch (const Error& error) {
      if (std::exchange(has_failed, true)) continue;
      report(std::string("the working folder has no second copy for now: ") + error.what());
    }
  }
  return 0;
}

int lead(const fs::path& folder) {
  const Plan plan = read_plan(folder / "plan.json");
  Pipe lifeline = make_pipe();
  std::optional<Child> copier;
  if (!plan.others.empty()) {
    copier.emplace(Child::fork("rlrun-copier", {lifeline.read.get()},
                               [&] { return keep_copying(plan, folder, lifeline.read.get()); }));
  }
  int status = 1;
  try {
    status = ssh::run_with_hosts(plan.launch, plan.others, plan.address);
  } catch (const launchers::Interrupted& interrupted) {
    status = ExitStatus{.signal = interrupted.signal}.as_code();
  } catch (const std::exception& error) {
    report(error.what());
  }
  lifeline.write.reset();
  if (copier) wait_readable(copier->pidfd(), 10min);
  return status;
}

int start(const fs::path& folder) {
  const Fd lock = open_to_append(folder / "lock");
  if (flock(lock.get(), LOCK_EX | LOCK_NB) != 0)
    throw Error("the cluster has been started already");
  const Fd log = open_to_append(folder / "log", 0600);
  const Fd nothing = open_nothing();
  Child launcher = Child::fork("rlrun", {lock.get(), log.get(), nothing.get()}, [&] {
    dup2(nothing.get(), STDIN_FILENO);
    for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) dup2(log.get(), stream);
    replace_file(folder / "status", std::to_string(lead(folder)));
    return 0;
  });
  replace_file(folder / "pid", std::to_string(launcher.pid()));
  launcher.detach();
  return 0;
}

int follow(const fs::path& folder, std::size_t offset) {
  say(fmt::format("\n{}\n", ssh::kMark));
  for (;;) {
    const bool has_ended = !launcher_runs(folder);
    const std::string part = read_part(folder / "log", offset, std::size_t{1} << 20U);
    say(part);
    offset += part.size();
    if (!part.empty()) continue;
    // A connection that has ended shows as an error on the output.
    pollfd output{STDOUT_FILENO, 0, 0};
    if (has_ended || poll(&output, 1, 50) > 0) return 0;
  }
}

int await_end(const fs::path& folder) {
  while (launcher_runs(folder)) std::this_thread::sleep_for(50ms);
  say(fmt::format("\n{}{}", ssh::kMark,
                  exists(folder / "status") ? read_file(folder / "status") : ""));
  return 0;
}

int remove_everything(const fs::path& folder) {
  // PROGRAM may have launched in a cloud from here, and this folder has the state files of that.
  for (const std::string& name : cloud::clusters_with_state()) {
    if (const auto state = cloud::read_cloud_state(name))
      cloud::teardown(cloud::parse_cloud(state->source, name));
  }
  if (const Plan plan = read_plan(folder / "plan.json"); !plan.others.empty()) {
    try {
      second_of(plan).run("rm -rf " + shell_word(copy_of(folder)));
    } catch (const Error& error) {
      say(fmt::format("{}any copy of the working folder stays in {}: {}", ssh::kMark,
                      copy_of(folder), error.what()));
    }
  }
  fs::remove_all(folder);
  return 0;
}

}  // namespace

int run_on_head(const std::vector<std::string>& words) {
  const fs::path folder = variable(kFolderVariable).value_or("");
  if (folder.empty() || words.empty()) throw Error("only --remote-head runs `rlrun on-head`");
  const std::string& action = words.front();
  if (action == "start") return start(folder);
  if (action == "follow") return follow(folder, std::stoull(words.at(1)));
  if (action == "wait") return await_end(folder);
  if (action == "remove") return remove_everything(folder);
  if (launcher_runs(folder)) kill(std::stoi(read_file(folder / "pid")), std::stoi(words.at(1)));
  return 0;
}

}  // namespace rlrun::remote

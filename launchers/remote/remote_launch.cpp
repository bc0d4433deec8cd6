#include "launchers/remote/remote_launch.hpp"

#include <rlrun/errors.hpp>

#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

#include "base/log.hpp"
#include "base/text.hpp"
#include "launchers/cloud/cloud_state.hpp"
#include "launchers/common/program.hpp"
#include "launchers/remote/cloud_hosts.hpp"
#include "launchers/remote/transfer.hpp"
#include "launchers/remote/working_folder.hpp"
#include "runtime/discovery/record.hpp"

namespace rlrun::remote {
namespace {

using launchers::Launch;

constexpr std::chrono::seconds kReconnectPause{2};
constexpr int kSshsOwnFailure = 255;

std::string on_head(const RemoteHead& remote, const Words& words) {
  Words command{"rlrun", "on-head"};
  command.insert(command.end(), words.begin(), words.end());
  return after_mark(remote.head.run(remote.command(command)));
}

/// Shows the remote launcher's output, over as many connections as it takes.
class Follower {
 public:
  enum class End { launcher_ended, cluster_is_up, detached };

  Follower(const RemoteHead& remote, SignalQueue& signals, bool until_up)
      : remote_(remote), signals_(signals), until_up_(until_up) {}

  End run() {
    for (;; wait_readable(signals_.fd(), kReconnectPause)) {
      if (const auto end = connect_once()) return *end;
      if (std::exchange(is_connected_, false)) {
        report(
            fmt::format("the connection to {} is lost; cluster {} goes on, and rlrun keeps trying",
                        remote_.head.host.label(), remote_.name));
      }
    }
  }

 private:
  /// Returns nothing if the connection has failed.
  std::optional<End> connect_once() {
    Pipe output = make_pipe();
    const Fd nothing = open_nothing();
    const Fd errors = make_memory_file("errors");
    Child ssh = Child::spawn({.arguments = remote_.head.running(remote_.command(
                                  {"rlrun", "on-head", "follow", std::to_string(offset_)})),
                              .descriptors = {{STDIN_FILENO, nothing.get()},
                                              {STDOUT_FILENO, output.write.get()},
                                              {STDERR_FILENO, errors.get()}},
                              .own_session = true});
    output.write.reset();
    const std::string mark = std::string(ssh::kMark) + "\n";
    bool is_marked = false;
    for (std::string text;;) {
      std::array<pollfd, 2> watched{{{output.read.get(), POLLIN, 0}, {signals_.fd(), POLLIN, 0}}};
      poll(watched.data(), watched.size(), -1);
      if (const auto signal = signals_.take(); signal && !pass_on(signal->number))
        return End::detached;
      if (watched[0].revents == 0) continue;
      if (!read_more(output.read.get(), text)) break;
      if (const std::size_t at = is_marked ? std::string::npos : text.find(mark);
          at != std::string::npos) {
        text.erase(0, at + mark.size());
        is_marked = true;
        if (!std::exchange(is_connected_, true)) report("the connection is back");
      }
      if (is_marked && show(std::exchange(text, {}))) return End::cluster_is_up;
    }
    const ExitStatus status = ssh.wait();
    if (status.signal != 0 || status.code == kSshsOwnFailure) return std::nullopt;
    return End::launcher_ended;
  }

  /// Returns whether the text completes the line that says that the cluster is up.
  bool show(const std::string& text) {
    offset_ += text.size();
    if (!until_up_) {
      write_all(STDOUT_FILENO, text, "cannot show the program's output");
      return false;
    }
    unshown_ += text;
    while (const auto line = take_line(unshown_)) {
      if (line->ends_with(launchers::readiness_of(remote_.name))) return true;
      write_all(STDERR_FILENO, printable(*line) + "\n", "cannot show the log");
    }
    return false;
  }

  /// Returns false if the cluster is to be left running: when the terminal has closed, or the
  /// signal cannot be delivered.
  [[nodiscard]] bool pass_on(int signal) const {
    if (signal == SIGHUP) return false;
    try {
      on_head(remote_, {"signal", std::to_string(signal)});
      return true;
    } catch (const Error& error) {
      report(error.what());
      return false;
    }
  }

  const RemoteHead& remote_;
  SignalQueue& signals_;
  bool until_up_;
  bool is_connected_ = true;
  std::size_t offset_ = 0;
  std::string unshown_;
};

void delete_vms(const std::string& name,
                const cloud::UnconfirmedVms& unconfirmed = {.others = false}) {
  if (const auto state = cloud::read_cloud_state(name)) {
    cloud::teardown(cloud::parse_cloud(state->source, name), unconfirmed);
  }
}

/// Fetches what a cluster that has ended has left, and then removes all of it.
void conclude(const RemoteHead& remote, bool discards) {
  try {
    if (discards || fetch_results(remote, true)) {
      if (!discards) fetch_log(remote);
      if (const std::string problem = on_head(remote, {"remove"}); !problem.empty())
        report(problem);
    } else if (!cloud::has_lost_a_vm(remote.name, remote.head.host.name)) {
      throw Error("only the second host's copy could be fetched, and the head's may be newer");
    }
  } catch (const Error& error) {
    if (!discards) {
      throw Error(
          fmt::format("{1}\n  Cluster {0} keeps its files and any VMs. `rlrun down {0}` tries "
                      "again, and with --discard it does without them",
                      remote.name, error.what()));
    }
    report(error.what());
  }
  delete_vms(remote.name);
  remove_remote(remote.name);
}

Plan plan_for_hosts(RemoteHead& remote, const Launch& launch) {
  const std::vector<ssh::Host> hosts = ssh::hosts_of(launch.hosts, launch.host_file);
  remote.head = {hosts.front()};
  if (hosts.size() > 1) remote.second = {hosts[1]};
  remote.folder = prepare_host(remote, {});
  Plan plan{launch};
  for (const ssh::Host& host : std::span(hosts).subspan(1))
    plan.others.push_back({host, {launch, "", ""}});
  return plan;
}

void start(const RemoteHead& remote, Plan plan, bool is_on_vms) {
  report(fmt::format("copying rlrun and {} to {}", remote.local_folder.string(),
                     remote.head.host.label()));
  plan.launch.program = bring_files(remote, plan.launch.program);
  const std::string script =
      fmt::format("cd {} && printf %s {} >plan.json{}", shell_word(remote.folder),
                  shell_word(text_of(plan)), is_on_vms ? " && : >on-vms" : "");
  remote.head.run(script);
  write_remote(remote);
}

/// Gets the hosts ready, and returns the record of the cluster. If that fails, nothing is left.
RemoteHead prepare(Launch launch, SignalQueue& signals) {
  std::optional<cloud::Cloud> cloud;
  if (!launch.cloud_file.empty())
    cloud = cloud::parse_cloud(cloud::read_source(launch.cloud_file), launch.name);
  launch.name = cloud ? cloud->name : launchers::cluster_name(launch);
  RemoteHead remote{
      .name = launch.name, .head = {}, .local_folder = std::filesystem::current_path()};
  check_working_folder(remote.local_folder);
  if (read_remote(remote.name) || discovery::read_record(remote.name)) {
    throw Error(fmt::format(
        "there is a cluster named {0}; choose another --name, or `rlrun down {0}`", remote.name));
  }
  std::optional<CloudHosts> vms;
  if (cloud) vms.emplace(*cloud, signals);
  try {
    start(remote, vms ? vms->create(remote, launch) : plan_for_hosts(remote, launch),
          vms.has_value());
  } catch (const std::exception&) {
    if (vms) {
      delete_vms(remote.name, vms->unconfirmed());
    } else if (!remote.folder.empty()) {
      report(fmt::format("{} on {} may be left over", remote.folder, remote.head.host.label()));
    }
    throw;
  }
  return remote;
}

}  // namespace

int launch_remotely(Launch launch) {
  const bool stays = launch.program.empty();
  SignalQueue signals{SIGINT, SIGTERM, SIGHUP, SIGUSR1};
  const RemoteHead remote = prepare(std::move(launch), signals);
  try {
    if (const auto signal = signals.take()) throw launchers::Interrupted(signal->number);
    on_head(remote, {"start"});
  } catch (const std::exception&) {
    take_down(remote, true, launchers::kCheckpointGrace);
    throw;
  }
  const Follower::End end = Follower(remote, signals, stays).run();
  if (end == Follower::End::cluster_is_up) {
    report(fmt::format("{}, with its head on {}", launchers::readiness_of(remote.name),
                       remote.head.host.label()));
    write_all(STDOUT_FILENO, remote.name + "\n", "cannot print the name");
    return 0;
  }
  if (end == Follower::End::detached) {
    throw Error(fmt::format(
        "cluster {0} goes on; `rlrun down {0}` ends it, and fetches its results", remote.name));
  }
  const auto status = parse_number<int>(on_head(remote, {"wait"}));
  if (!status) report("the launcher on the head's host was killed");
  conclude(remote, false);
  return stays ? 1 : status.value_or(1);
}

int forward(const RemoteHead& remote, const Words& arguments, std::uint16_t port) {
  Words words{"env", "RLRUN_CLUSTER=" + remote.name, "rlrun"};
  words.insert(words.end(), arguments.begin(), arguments.end());
  Words ssh = remote.head.running(remote.command(words));
  // With a terminal there, the command ends when the connection does.
  if (port != 0 || (isatty(STDIN_FILENO) != 0 && isatty(STDOUT_FILENO) != 0)) {
    std::ranges::replace(ssh, std::string("-T"), std::string("-tt"));
    ssh.insert(ssh.begin() + 1, "-oLogLevel=error");
  }
  if (port != 0) {
    std::erase(ssh, "-oClearAllForwardings=yes");
    ssh.insert(ssh.begin() + 1,
               {"-oExitOnForwardFailure=yes", fmt::format("-L127.0.0.1:{0}:127.0.0.1:{0}", port)});
  }
  SignalQueue signals{SIGINT, SIGTERM, SIGHUP};
  Child child = Child::spawn({ssh});
  for (;;) {
    std::array<pollfd, 2> watched{{{child.pidfd(), POLLIN, 0}, {signals.fd(), POLLIN, 0}}};
    poll(watched.data(), watched.size(), -1);
    if (const auto signal = signals.take()) child.signal(signal->number);
    if (const auto status = child.wait_for({})) return status->as_code();
  }
}

int attach(const RemoteHead& remote, const Words& program) {
  check_working_folder(remote.local_folder);
  Words arguments{"attach", "--"};
  std::ranges::move(bring_files(remote, program), std::back_inserter(arguments));
  const int status = forward(remote, arguments);
  fetch_results(remote);
  return status;
}

void take_down(const RemoteHead& remote, bool discards, Duration grace) {
  try {
    // `rlrun down` lets the drivers checkpoint. It fails if the cluster has ended, or is not up
    // yet.
    remote.head.run(fmt::format("({}) || true",
                                remote.command({"rlrun", "down", remote.name,
                                                fmt::format("--timeout={}", in_seconds(grace))})));
    on_head(remote, {"signal", std::to_string(SIGTERM)});
    on_head(remote, {"wait"});
  } catch (const Error& error) {
    report(error.what());
  }
  conclude(remote, discards);
}

}  // namespace rlrun::remote

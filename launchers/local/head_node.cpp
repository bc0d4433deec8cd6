#include "launchers/local/head_node.hpp"

#include <rlrun/errors.hpp>

#include <fmt/format.h>

#include "base/log.hpp"
#include "runtime/discovery/find.hpp"
#include "runtime/discovery/home.hpp"
#include "runtime/head/head.hpp"

namespace rlrun::launchers {
namespace {

using namespace std::chrono_literals;

/// For a program whose cluster is gone: first to notice by itself, then to obey SIGTERM.
constexpr Duration kProgramGrace = 2s;
constexpr Duration kSignalCheckInterval = 50ms;
constexpr int kCannotRun = 127;

discovery::Record publish(discovery::Record record, const Address& head, node::NodeSpec& node) {
  record.id = ClusterId{random_number() | 1U};
  record.head = node.head = head;
  record.hostname = host_name();
  node.hosts_head = true;
  // Others who find the record must find the token too.
  discovery::user_token();
  discovery::publish(record);
  return record;
}

}  // namespace

std::string invent_cluster_name() { return fmt::format("run-{:08x}", random_number() >> 32U); }

HeadNode::HeadNode(Parent& parent, const Launch& launch, Spec spec)
    : parent_(parent),
      launch_(launch),
      node_(describe_node(launch, spec.host)),
      record_(publish(spec.record, spec.listeners.address, node_)),
      credentials_(link::Credentials::from_token(discovery::user_token(), record_.id)),
      head_(parent, "rlrun-head",
            [&](int lifeline) {
              head::run_head({record_.id, record_.name, record_.head, launch.node_timeout,
                              spec.expected_nodes},
                             credentials_, std::move(spec.listeners), lifeline,
                             [&] { discovery::remove_record(record_); });
            }),
      daemon_([&] {
        // Only the head may hold its sockets, or they would outlive it and take calls.
        spec.listeners = {};
        return start_daemon(parent, node_, credentials_, spec.host);
      }()) {}

HeadNode::~HeadNode() {
  // The head goes first, so that it tells every daemon that this is no failure.
  head_.end();
  try {
    discovery::remove_record(record_);
  } catch (const Error& error) {
    report(error.what());
  }
}

std::optional<std::string> HeadNode::loss() {
  if (has_ended(head_.process())) return "the head " + head_.process().wait().describe();
  if (!has_ended(daemon_.process())) return std::nullopt;
  return fmt::format("the daemon of {} {}", node_.offer.node.hostname,
                     daemon_.process().wait().describe());
}

std::vector<std::string> HeadNode::await_nodes(std::size_t count, Duration limit) {
  discovery::HeadClient head({record_.head, credentials_, "the head"});
  wire::Kept<wire::Message> answer;
  link::Lock lock = head.loop.lock();
  head.control.ask([&](wire::Builder message) { message.setAwaitNodes(count); },
                   [&](wire::Reader message) { answer = wire::keep(message); });
  const TimePoint deadline = deadline_after(limit);
  while (!head.loop.wait(lock, std::min(deadline, deadline_after(kSignalCheckInterval)), [&] {
    return answer != nullptr;
  }) && steady_now() < deadline) {
    parent_.pause(Duration::zero());
    if (const auto lost = loss()) throw Error(*lost);
  }
  lock.unlock();
  if (!answer || !answer->isStatus()) {
    answer = head.ask([](wire::Builder message) { message.setGetStatus(); });
  }
  std::vector<std::string> hostnames;
  for (const auto node : answer->getStatus().getNodes()) {
    hostnames.push_back(wire::read(node.getNode().getHostname()));
  }
  return hostnames;
}

Child& HeadNode::start_program() {
  // `rlrun -- rlrun train` must work wherever the first `rlrun` was found.
  const std::string path = fmt::format("{}:{}", variable("PATH").value_or("/usr/bin:/bin"),
                                       own_executable().parent_path().string());
  setenv("PATH", path.c_str(), 1);  // NOLINT(concurrency-mt-unsafe): the launcher has one thread
  Command command{launch_.program};
  command.environment["RLRUN_CLUSTER"] = record_.name;
  // The program may change its folder before it looks for the cluster.
  command.environment["RLRUN_HOME"] = discovery::home_folder();
  if (!launch_.log_folder.empty()) {
    command.environment["RLRUN_LOG_DIR"] = std::filesystem::absolute(launch_.log_folder);
  }
  return parent_.spawn(command);
}

int HeadNode::run_program() {
  Child* program = nullptr;
  try {
    program = &start_program();
  } catch (const Error& error) {
    report(error.what());
    return kCannotRun;
  }
  while (!has_ended(*program)) {
    if (const auto lost = loss()) {
      report(*lost + ", which ends the cluster");
      if (!program->wait_for(kProgramGrace)) program->signal(SIGTERM);
      program->wait_for(kProgramGrace);
      return 1;
    }
    const auto signal = parent_.wait(forever);
    if (signal && !signal->from_terminal) program->signal(signal->number);
  }
  const ExitStatus status = program->wait();
  if (status.signal != 0 && status.signal != SIGINT && status.signal != SIGPIPE) {
    report(fmt::format("{} {}", launch_.program.front(), status.describe()));
  }
  return status.as_code();
}

}  // namespace rlrun::launchers

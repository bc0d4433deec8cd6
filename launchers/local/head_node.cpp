#include "launchers/local/head_node.hpp"

#include <rlrun/errors.hpp>

#include <fmt/format.h>

#include "base/log.hpp"
#include "runtime/discovery/find.hpp"
#include "runtime/discovery/home.hpp"

namespace rlrun::launchers {
namespace {

using namespace std::chrono_literals;

/// For a program whose cluster is gone: first to notice by itself, then to obey SIGTERM.
constexpr Duration kProgramGrace = 2s;
constexpr Duration kSignalCheckInterval = 50ms;
constexpr Duration kAnswerLimit = 5s;
constexpr int kCannotRun = 127;

node::NodeSpec beside_head(node::NodeSpec node, const Address& head) {
  node.head = head;
  node.hosts_head = true;
  return node;
}

}  // namespace

std::string invent_cluster_name() { return fmt::format("run-{:08x}", random_number() >> 32U); }

HeadNode::Published::Published(discovery::Record record, const Address& address)
    : Record(std::move(record)) {
  id = ClusterId{random_number() | 1U};
  head = address;
  hostname = host_name();
  // Others who find the record must find the token too.
  discovery::user_token();
  discovery::publish(*this);
}

HeadNode::Published::~Published() {
  try {
    discovery::remove_record(*this);
  } catch (const Error& error) {
    report(error.what());
  }
}

HeadNode::HeadNode(Parent& parent, const Launch& launch, Spec spec)
    : parent_(parent),
      launch_(launch),
      node_(beside_head(describe_node(launch, spec.host), spec.listeners.address)),
      record_(spec.record, spec.listeners.address),
      credentials_(link::Credentials::from_token(discovery::user_token(), record_.id)),
      head_(parent,
            {record_.id, record_.name, record_.head, launch.node_timeout, spec.expected_nodes},
            credentials_, std::move(spec.listeners), [this] { discovery::remove_record(record_); }),
      daemon_(parent, node_, credentials_, spec.host) {}

std::optional<std::string> HeadNode::tend() {
  if (auto lost = head_.tend(is_up_)) return lost;
  const auto status = daemon_.tend(is_up_);
  return status ? std::optional(daemon_.describe(*status)) : std::nullopt;
}

wire::Kept<wire::Message> HeadNode::ask(const link::Requester::Build& build, Duration limit) {
  discovery::HeadClient head({record_.head, credentials_, "the head"});
  head.control.set_patience(limit);
  wire::Kept<wire::Message> answer;
  link::Lock lock = head.loop.lock();
  head.control.ask(build, [&](wire::Reader message) {
    if (!message.isFailure()) answer = wire::keep(message);
  });
  const TimePoint deadline = deadline_after(limit);
  while (!head.loop.wait(lock, std::min(deadline, deadline_after(kSignalCheckInterval)), [&] {
    return answer != nullptr;
  }) && steady_now() < deadline) {
    parent_.pause(Duration::zero());
    if (const auto lost = tend()) throw Error(*lost);
  }
  return answer;
}

std::vector<std::string> HeadNode::await_nodes(std::size_t count, Duration limit) {
  auto answer = ask([&](wire::Builder message) { message.setAwaitNodes(count); }, limit);
  if (!answer) answer = ask([](wire::Builder message) { message.setGetStatus(); }, kAnswerLimit);
  if (!answer) throw Error("the head does not answer");
  is_up_ = true;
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

void HeadNode::report_summary() {
  wire::Kept<wire::Message> answer;
  try {
    answer = ask([](wire::Builder message) { message.setGetSummary(); }, kAnswerLimit);
  } catch (const std::exception&) {
    return;  // Neither a late signal nor a late death may replace the program's status.
  }
  if (!answer || answer->getSummary().getFirstCause().size() == 0) return;
  const auto summary = answer->getSummary();
  report(
      fmt::format("the first failure was this: {}\n  In all: deaths of actors {}, lost nodes {}, "
                  "restarts of the head {}",
                  wire::read(summary.getFirstCause()), summary.getDeaths(), summary.getLostNodes(),
                  summary.getHeadRestarts()));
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
    if (const auto lost = tend()) {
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
  report_summary();
  return status.as_code();
}

}  // namespace rlrun::launchers

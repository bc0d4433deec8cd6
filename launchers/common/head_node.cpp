#include "launchers/common/head_node.hpp"

#include <rlrun/errors.hpp>

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "base/log.hpp"
#include "runtime/discovery/find.hpp"
#include "runtime/discovery/home.hpp"
#include "runtime/discovery/log_folders.hpp"

namespace rlrun::launchers {
namespace {

using namespace std::chrono_literals;

constexpr Duration kSignalCheckInterval = 50ms;
constexpr Duration kAnswerLimit = 5s;

node::NodeSpec beside_head(node::NodeSpec node, const Address& head, const HeadPulse& pulse) {
  node.head = head;
  node.vouch_for_head = [&pulse] { return pulse.vouch(); };
  node.hosts_head = true;
  return node;
}

}  // namespace

std::string cluster_name(const Launch& launch) {
  return launch.name.empty() ? fmt::format("run-{:08x}", random_number() >> 32U) : launch.name;
}

HeadNode::Published::Published(discovery::Record record, const Address& address)
    : Record(std::move(record)) {
  id = ClusterId{random_number() | 1U};
  head = address;
  hostname = host_name();
  // Create the user's access token before publishing the cluster's address: any process that finds
  // the address needs the token to connect.
  discovery::user_token();
  discovery::publish(*this);
  discovery::remove_old_logs();
}

HeadNode::Published::~Published() {
  try {
    discovery::remove_record(*this);
  } catch (const Error& error) {
    report(error.what());
  }
}

HeadNode::HeadNode(Subreaper& parent, const Launch& launch, Spec spec)
    : parent_(parent),
      launch_(launch),
      node_(beside_head(describe_node(launch, spec.host), spec.listeners.address, pulse_)),
      record_(spec.record, spec.listeners.address),
      credentials_(link::Credentials::from_token(discovery::user_token(), record_.id)),
      head_(parent,
            {record_.id, record_.name, record_.head, launch.node_timeout, spec.expected_nodes, 0,
             "", spec.pools, getpid(),
             [launcher = getpid()] {
               if (getppid() == launcher) kill(launcher, kDownSignal);
             },
             discovery::log_folder_of(record_.name), record_.job, launch.join_timeout},
            credentials_, std::move(spec.listeners), pulse_,
            [this] { discovery::remove_record(record_); }),
      daemon_(parent, node_, credentials_, spec.host) {
  if (spec.fleet)
    fleet_.emplace(parent, discovery::Contact{record_.head, credentials_, "the head"}, spec.fleet);
}

HeadNode::~HeadNode() {
  // Stop the provisioner (the process that starts other nodes) first, or it would replace nodes as
  // they shut down. Then stop the head, which tells the nodes that the shutdown is intended.
  if (fleet_) fleet_->let_go();
  head_.end();
}

std::optional<std::string> HeadNode::tend() {
  if (auto lost = head_.tend(is_up_)) return lost;
  if (const auto status = daemon_.tend(is_up_)) return daemon_.describe(*status);
  return fleet_ ? fleet_->tend() : std::nullopt;
}

wire::Kept<wire::Message> HeadNode::ask(const link::RpcClient::Build& build, Duration limit) {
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

std::vector<HeadNode::Joined> HeadNode::await_nodes(std::size_t count, Duration limit) {
  count += launch_.only_by_name ? 1 : 0;
  auto answer = ask([&](wire::Builder message) { message.setAwaitNodes(count); }, limit);
  if (!answer) answer = ask([](wire::Builder message) { message.setGetStatus(); }, kAnswerLimit);
  if (!answer) throw Error("the head does not answer");
  is_up_ = true;
  std::vector<Joined> joined;
  for (const auto node : answer->getStatus().getNodes()) {
    const bool is_this = node.getPool().size() == 0 &&
                         wire::read(node.getAddress().getMachine()) == record_.head.machine;
    if (!node.getAlive() || (is_this && launch_.only_by_name)) continue;
    joined.push_back({wire::read(node.getNode().getHostname()),
                      wire::read(node.getAddress().getHost()), wire::read(node.getPool())});
  }
  return joined;
}

void HeadNode::stop_drivers() {
  for (const TimePoint deadline = deadline_after(kCheckpointGrace); steady_now() < deadline;) {
    try {
      ask([](wire::Builder message) { message.setAwaitStop(); }, deadline - steady_now());
      return;
    } catch (const Interrupted& interrupted) {
      // Keep waiting for the drivers after a SIGTERM, since it may not be a second request to stop.
      // Slurm signals a job's processes one by one, so this may be the same SIGTERM that has
      // already killed the user's command.
      if (interrupted.signal != SIGTERM) return;
    } catch (const Error&) {
      return;  // The cluster has already failed, so do not wait for the drivers to exit.
    }
  }
}

void HeadNode::warn_of_time_limit() {
  ask([](wire::Builder message) { message.setTimeIsShort(); }, kAnswerLimit);
}

void HeadNode::report_summary() {
  wire::Kept<wire::Message> answer;
  try {
    answer = ask([](wire::Builder message) { message.setGetSummary(); }, kAnswerLimit);
  } catch (const std::exception&) {
    // Skip the failure summary instead of throwing: an exception here would replace the exit status
    // of the user's command.
    return;
  }
  if (!answer || answer->getSummary().getFirstCause().size() == 0) return;
  const auto summary = answer->getSummary();
  report(
      fmt::format("the first failure was this: {}\n  In all: deaths of actors {}, lost nodes {}, "
                  "restarts of the head {}",
                  wire::read(summary.getFirstCause()), summary.getDeaths(), summary.getLostNodes(),
                  summary.getHeadRestarts()));
}

}  // namespace rlrun::launchers

#include "cli/commands/stack.hpp"

#include <rlrun/errors.hpp>

#include "cli/output/print.hpp"

namespace rlrun::cli {
namespace {

constexpr std::chrono::seconds kStackLimit{40};

/// Describes the calls that the actor is running. Returns an empty string if it does not answer.
std::string running_calls(const Cluster& cluster, wire::ActorState::Reader actor) {
  const auto answers = cluster.ask_each({{wire::read(actor.getAddress()), link::Target::inspector,
                                          [&](auto to) { to.setGetActivity(client_of(actor)); }}},
                                        std::chrono::seconds(1));
  if (!answers[0]->isActivity()) return "";
  std::string text;
  for (const auto call : answers[0]->getActivity().getRunning()) {
    text += fmt::format(", in {} for {:.1f} s", call.getMethod().cStr(),
                        in_seconds(Duration(call.getLength())));
  }
  return text.empty() ? ", in no call" : text;
}

std::string stacks_of(const Cluster& cluster, wire::Status::Reader status,
                      wire::ActorState::Reader actor) {
  for (const auto node : status.getNodes()) {
    if (actor.getPid() == 0 || node.getNode().getId() != actor.getDetails().getNode()) continue;
    const Question question{wire::read(node.getAddress()), link::Target::inspector,
                            [&](auto to) { to.setGetStacks(actor.getPid()); }};
    return wire::read(cluster.ask(question, kStackLimit)->getStacks());
  }
  throw Error(fmt::format("it has no process yet. {}", actor.getWaitsFor().cStr()));
}

}  // namespace

bool print_stacks(const Wanted& wanted, const std::string& pattern) {
  Cluster cluster(wanted);
  const auto status = cluster.status();
  bool has_read_all = true;
  for (const auto& actor : cluster.select(pattern)) {
    print(fmt::format("{} on {}{}\n", actor->getName().cStr(), actor->getNode().cStr(),
                      running_calls(cluster, *actor)));
    try {
      print(stacks_of(cluster, *status, *actor));
    } catch (const Error& error) {
      print(fmt::format("  cannot read its stacks: {}\n", error.what()));
      has_read_all = false;
    }
  }
  return has_read_all;
}

}  // namespace rlrun::cli

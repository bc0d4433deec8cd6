#include "cli/commands/stack.hpp"

#include <rlrun/errors.hpp>

#include <map>

#include "cli/output/print.hpp"

namespace rlrun::cli {
namespace {

constexpr std::chrono::seconds kStackLimit{40};

/// Returns a description of the actor's calls in progress: first the running ones, then the
/// suspended coroutines. Suspended calls that have the same method and await the same operation
/// share one line. Returns an empty string if the actor does not answer.
std::string open_calls(const Cluster& cluster, wire::ActorState::Reader actor) {
  const auto answers = cluster.ask_each({{wire::read(actor.getAddress()), link::Target::inspector,
                                          [&](auto to) { to.setGetTimeline(client_of(actor)); }}},
                                        std::chrono::seconds(2));
  if (!answers[0]->isActivity()) return "";
  std::string text;
  struct Suspended {
    std::size_t count = 0;
    double longest = 0;
  };
  std::map<std::pair<std::string, std::string>, Suspended> suspended;
  for (const auto call : answers[0]->getActivity().getRunning()) {
    const double seconds = in_seconds(Duration(call.getLength()));
    if (call.getAwaits().size() == 0) {
      text += fmt::format(", in {} for {:.1f} s", call.getMethod().cStr(), seconds);
      continue;
    }
    Suspended& same = suspended[{wire::read(call.getMethod()), wire::read(call.getAwaits())}];
    same = {same.count + 1, std::max(same.longest, seconds)};
  }
  if (text.empty() && suspended.empty()) return ", in no call";
  for (const auto& [kind, calls] : suspended) {
    text += calls.count == 1
                ? fmt::format("\n  {} awaits {}; it began {:.1f} s ago", kind.first, kind.second,
                              calls.longest)
                : fmt::format("\n  {} calls of {} await {}; the oldest began {:.1f} s ago",
                              calls.count, kind.first, kind.second, calls.longest);
  }
  return text;
}

/// Returns a Python actor's Python frames. It is empty for others, and if the actor does not
/// answer.
std::string python_frames(const Cluster& cluster, wire::ActorState::Reader actor) {
  const auto answers = cluster.ask_each({{wire::read(actor.getAddress()), link::Target::inspector,
                                          [&](auto to) { to.setGetFrames(client_of(actor)); }}},
                                        std::chrono::seconds(3));
  return answers[0]->isStacks() ? wire::read(answers[0]->getStacks()) : "";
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
                      open_calls(cluster, *actor)));
    print(python_frames(cluster, *actor));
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

#include "cli/inspect/cluster.hpp"

#include <rlrun/errors.hpp>

#include <fmt/format.h>

#include <list>

#include "base/os/environment.hpp"
#include "base/text.hpp"
#include "cli/inspect/poller.hpp"
#include "runtime/discovery/find.hpp"

namespace rlrun::cli {
namespace {

/// How long to keep trying to reconnect to the head, which may crash and restart during a request.
constexpr std::chrono::seconds kHeadsReturn{2};

const char* advice_for(const Address& head) {
  if (head.host.empty() && head.machine != link::machine_id()) {
    return "only a cluster of --symmetric, --hosts, --cloud or `up --interface` can be reached "
           "from other hosts";
  }
  return head.socket.empty() ? "is that its head's address?"
                             : "its head is stopped, or it has ended and its record is stale";
}

}  // namespace

Cluster::Cluster(const Wanted& wanted) : contact_(discovery::find_cluster(wanted)) {
  head_.control.set_patience(kHeadsReturn);
  try {
    name_ = wire::read(head_.cluster(kAnswerLimit)->getName());
  } catch (const Unreachable& error) {
    throw Unreachable(fmt::format("{}; {}", error.what(), advice_for(contact_.head)));
  }
  const std::string said = wanted.value_or(variable("RLRUN_CLUSTER").value_or(""));
  spelling_ = said.find(':') == std::string::npos ? name_ : said;
}

wire::Kept<wire::Status> Cluster::status() {
  const auto answer =
      head_.ask([](wire::Builder message) { message.setGetStatus(); }, kAnswerLimit);
  return wire::keep(answer->getStatus());
}

std::vector<wire::Kept<wire::ActorState>> Cluster::select(const std::string& pattern) {
  const auto all = status();
  std::vector<wire::Kept<wire::ActorState>> chosen;
  std::vector<std::string> living;
  std::string last_death;
  for (const auto actor : all->getActors()) {
    const std::string name = wire::read(actor.getName());
    if (actor.getPhase() == wire::ActorState::Phase::DEAD) {
      if (name == pattern) last_death = wire::read(actor.getLastDeath());
    } else if (name == pattern) {
      return {wire::keep(actor)};
    } else if (selects(pattern, living.emplace_back(name))) {
      chosen.push_back(wire::keep(actor));
    }
  }
  if (!chosen.empty()) return chosen;
  if (!last_death.empty()) throw Error(fmt::format("'{}' is dead: {}", pattern, last_death));
  throw Error(fmt::format("cluster {} has no actor '{}'{}", name_, pattern,
                          living.empty()
                              ? ", nor any other"
                              : fmt::format("; did you mean '{}'?", nearest(pattern, living))));
}

wire::Kept<wire::ActorState> Cluster::await_alive(const std::string& actor, TimePoint deadline) {
  for (Poller poller(deadline, std::chrono::milliseconds(20));;) {
    const auto answer =
        head_.ask([&](wire::Builder message) { message.setFind(wire::text(actor)); }, kAnswerLimit);
    // If the head no longer finds the actor, the actor has ended. `select` then throws an error
    // that says why.
    const auto state =
        answer->isActorState() ? wire::keep(answer->getActorState()) : select(actor)[0];
    if (state->getPhase() == wire::ActorState::Phase::ALIVE) return state;
    poller.pause(actor,
                 state->getWaitsFor().size() > 0 ? state->getWaitsFor().cStr() : "it is starting");
  }
}

std::vector<wire::Kept<wire::Message>> Cluster::ask_each(const std::vector<Question>& questions,
                                                         Duration limit) const {
  raise_descriptor_limit();
  const auto late = wire::failure_message(
      {Failure::Kind::timeout, fmt::format("it did not answer within {:g} s", in_seconds(limit))});
  std::vector<wire::Kept<wire::Message>> answers(questions.size(), late);
  std::size_t awaited = questions.size();
  // Use a temporary event loop, so that the connections opened for these requests close when the
  // function returns.
  link::Loop loop(contact_.credentials);
  std::list<link::RpcClient> peers;
  link::Lock lock = loop.lock();
  for (std::size_t index = 0; index < questions.size(); ++index) {
    const auto& [address, target, build] = questions[index];
    peers.emplace_back(loop.network(), address, target, "it")
        .ask(build, [&, index](wire::Reader answer) {
          answers[index] = wire::keep(answer);
          --awaited;
        });
  }
  loop.wait(lock, deadline_after(limit), [&] { return awaited == 0; });
  return answers;
}

wire::Kept<wire::Message> Cluster::ask(const Question& question, Duration limit) const {
  auto answer = ask_each({question}, limit).front();
  if (answer->isFailure()) wire::read(answer->getFailure()).raise();
  return answer;
}

}  // namespace rlrun::cli

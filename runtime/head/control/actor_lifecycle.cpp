#include "runtime/head/control/actor_lifecycle.hpp"

#include <fmt/format.h>

#include "base/text.hpp"

namespace rlrun::head {
namespace {

Supervisors::Place place_of(const Actor& actor) {
  return {SupervisorId{actor.spawn().getSupervisor()}, actor.order};
}

bool is_supervised(const Actor& actor) { return actor.spawn().getSupervisor() != 0; }

}  // namespace

Lifecycle::Lifecycle(Books& books, std::function<void(DriverId)> on_detached_end)
    : books_(books),
      on_detached_end_(std::move(on_detached_end)),
      staffing_(books, [this](Actor& actor, const std::string& reason) {
        actor.last_death =
            fmt::format("{} cannot start: it {}{}{}", actor.name, reason,
                        actor.last_death.empty() ? "" : ". Before that, ", actor.last_death);
        end(actor);
      }) {}

void Lifecycle::restore(const Records& records, const std::vector<Actor*>& living) {
  staffing_.restore(records, living);
  for (Actor* actor : living) {
    books_.last_order = std::max({books_.last_order, actor->order, actor->round});
    take_on(*actor);
    if (actor->round != 0) enlist(actor->round, *actor);
    if (actor->phase == Phase::PENDING) start_when_due(*actor);
    // The last head may have died between a rank's end and the review.
    if (actor->finished && actor->spawn().getCollective()) review_soon(actor->team);
  }
}

void Lifecycle::take_on(Actor& actor) {
  books_.keeper.keep(wire::objects_in(actor.spawn().getArguments()), {});
  books_.supervisors.adopt(place_of(actor), actor.id);
}

void Lifecycle::begin(Actor& actor) {
  take_on(actor);
  staffing_.start(actor);
}

void Lifecycle::kill(ActorId id, const std::string& why, Action done) {
  Actor* actor = roster_.find(id);
  if (actor == nullptr) return done();
  if (actor->phase == Phase::DEAD) {
    // Only its lessee could have asked why it died.
    if (actor->is_leased()) roster_.erase(*actor);
    return done();
  }
  actor->on_stopped.push_back(std::move(done));
  if (!actor->doom) {
    actor->doom = fmt::format("{} {}", actor->name, why);
    // Others are still asked about: by a lessee, through their group, or for a service's success.
    if (!actor->is_leased() && !actor->spawn().getGrouped() && !actor->finished) {
      actor->on_stopped.emplace_back([this, id] { roster_.expire(id); });
    }
  }
  staffing_.stop(*actor);
  if (!actor->has_process) end(*actor);
}

void Lifecycle::restart(const link::ReplyTo& asker, wire::Restart::Reader request) {
  Actor* actor = roster_.find(ActorId{request.getActor()});
  if (actor == nullptr || actor->phase == Phase::DEAD || actor->doom) {
    return asker.fail(books_.journal,
                      {Failure::Kind::actor_died,
                       actor == nullptr ? "cannot restart an actor whose driver has ended"
                                        : actor->doom.value_or(actor->last_death)});
  }
  const bool is_new = std::exchange(actor->last_restart, request.getNonce()) != request.getNonce();
  roster_.touch(*actor);
  const bool stops = is_new && actor->has_process && actor->phase != Phase::STOPPING;
  if (!stops && actor->phase != Phase::STOPPING) return asker.done(books_.journal);
  actor->on_stopped.emplace_back([this, asker] { asker.done(books_.journal); });
  if (!stops) return;
  actor->last_death = actor->name + " was restarted by restart()";
  actor->blamed.clear();
  books_.incidents.note(actor->name, actor->last_death);
  books_.log({"stop", actor->name, actor->node, actor->last_death});
  begin_round(*actor, pardon(*actor));
}

void Lifecycle::on_report(NodeId node, wire::WorkerReport::Reader report) {
  Actor* actor = roster_.find(ActorId{report.getActor()});
  if (actor == nullptr || !actor->has_process || actor->seat.node != node ||
      actor->incarnation != report.getIncarnation()) {
    return;
  }
  if (report.isExited()) {
    const auto exit = report.getExited();
    return on_exit(*actor, {wire::read(exit.getHow()), wire::read(exit.getLastLines()),
                            wire::read(exit.getRunning()), exit.getOverdue()});
  }
  if (report.isFinished() && actor->phase != Phase::STOPPING) return on_finished(*actor);
  if (actor->phase != Phase::STARTING) return;
  if (report.isReady()) return on_ready(*actor, report);
  actor->pid = report.getStarted().getPid();
  roster_.touch(*actor);
  if (const std::uint16_t port = report.getStarted().getPort(); port != 0) {
    staffing_.on_port_reserved(*actor, port);
  }
}

void Lifecycle::on_finished(Actor& service) {
  service.finished = true;
  roster_.touch(service);
  if (service.spawn().getCollective()) return end_if_finished(*service.team);
  kill(service.id, "has finished", [] {});
}

void Lifecycle::review_soon(const std::shared_ptr<Team>& team) {
  if (std::exchange(team->review_is_due, true)) return;
  books_.journal.post([this, weak = std::weak_ptr(team)] {
    const auto same = weak.lock();
    if (!same) return;
    same->review_is_due = false;
    staffing_.start_collective(*same);
    if (same->spawn->hasService()) end_if_finished(*same);
  });
}

void Lifecycle::end_if_finished(Team& team) {
  // From where the last search stopped, so that all searches together pass each rank about once.
  for (std::size_t left = team.members.size(); left > 0; --left) {
    const Actor* rank = roster_.find(team.members[team.straggler]);
    const bool lives = rank != nullptr && rank->phase != Phase::DEAD;
    if (lives && (!rank->finished || rank->phase == Phase::STOPPING)) return;
    team.straggler = (team.straggler + 1) % team.members.size();
  }
  for (const ActorId id : std::vector(team.members)) kill(id, "has finished", [] {});
}

void Lifecycle::on_ready(Actor& actor, wire::WorkerReport::Reader report) {
  actor.phase = Phase::ALIVE;
  actor.address = wire::read(report.getReady());
  actor.endpoint = wire::read(report.getEndpoint());
  roster_.publish(actor);
  if (actor.is_leased()) return;
  books_.announce(actor, actor.incarnation == 0 ? "start" : "restart",
                  fmt::format("incarnation {}, process {}", actor.incarnation, actor.pid));
}

void Lifecycle::on_node_lost(const Membership::Member& node, const std::string& why) {
  for (const ActorId id : staffing_.remove_node(node)) {
    // An earlier one's death may have taken it along.
    Actor* actor = roster_.find(id);
    if (actor == nullptr || actor->phase == Phase::DEAD) continue;
    if (!actor->has_process && actor->rendezvous.empty()) continue;
    actor->node = node.offer.node.hostname;
    on_exit(*actor,
            {.how = (node.left ? "ended with its node: " : "was lost with its node: ") + why,
             .last_lines = actor->last_lines,
             .lost_node = node.id(),
             .foreseen = node.left});
  }
}

void Lifecycle::on_client_gone(ClientId client) {
  for (const ActorId worker : roster_.leased_to(client)) kill(worker, "lost its caller", [] {});
}

void Lifecycle::on_exit(Actor& actor, const Death& death) {
  const ClientId client = actor.client();
  staffing_.release(actor);
  if (actor.phase != Phase::STOPPING) {
    on_death(actor, death);
  } else if (actor.round == 0) {
    end(actor);
  } else {
    rounds_.at(actor.round).awaited.erase(actor.id);
    finish_if_fenced(actor.round);
  }
  on_client_gone(client);
}

void Lifecycle::on_death(Actor& actor, const Death& death) {
  Supervisors::Verdict verdict{{actor.id}};
  const bool only_moves = death.foreseen && (is_supervised(actor) || actor.is_leased());
  if ((death.overdue || only_moves) && !actor.is_leased()) {
    verdict = pardon(actor);
  } else if (is_supervised(actor)) {
    verdict = books_.supervisors.on_death(place_of(actor), books_.journal.now(), death.lost_node);
  }
  actor.last_death = fmt::format("{} on {} {}{}{}", actor.name, actor.node, death.how, verdict.text,
                                 quote_last_lines(death.last_lines));
  actor.blamed = death.blamed;
  actor.blamed_are_overdue = death.overdue;
  only_moves ? books_.incidents.note(actor.name, actor.last_death)
             : books_.incidents.on_death(actor.name, actor.last_death);
  books_.announce(actor, "death", actor.last_death);
  // A worker's record must last until its lessee has asked, which that of a doomed one does not.
  if (actor.is_leased()) return end(actor);
  begin_round(actor, verdict);
}

Supervisors::Verdict Lifecycle::pardon(const Actor& actor) {
  return {is_supervised(actor)            ? books_.supervisors.restart_freely(place_of(actor))
          : actor.spawn().getCollective() ? actor.team->members
                                          : std::vector{actor.id},
          Duration::zero()};
}

void Lifecycle::begin_round(const Actor& first, const Supervisors::Verdict& verdict) {
  const std::uint64_t round = books_.next_order();
  for (const ActorId id : verdict.actors) {
    Actor& actor = *roster_.find(id);
    if (actor.phase == Phase::DEAD) continue;
    const std::string cause =
        &actor == &first ? first.last_death
                         : fmt::format("{} was stopped because {}", actor.name, first.last_death);
    if (&actor != &first && actor.phase != Phase::STOPPING) {
      actor.last_death = cause;
      actor.blamed.clear();
    }
    if (!verdict.restart_after && !actor.doom) actor.doom = cause;
    actor.due = later(books_.journal.now(), verdict.restart_after.value_or(Duration{}));
    staffing_.stop(actor);
    if (actor.round == 0) enlist(round, actor);
    if (actor.round == round) continue;
    const auto other = rounds_.extract(actor.round);
    for (const ActorId fellow : other.mapped().members) {
      Actor* member = roster_.find(fellow);
      if (member != nullptr && member->phase != Phase::DEAD) enlist(round, *member);
    }
  }
  finish_if_fenced(round);
}

void Lifecycle::enlist(std::uint64_t round, Actor& actor) {
  actor.round = round;
  roster_.touch(actor);
  rounds_[round].members.push_back(actor.id);
  if (actor.has_process) rounds_[round].awaited.insert(actor.id);
}

void Lifecycle::finish_if_fenced(std::uint64_t round) {
  if (!rounds_.at(round).awaited.empty()) return;
  const auto entry = rounds_.extract(round);
  std::vector<Action> waiters;
  for (const ActorId id : entry.mapped().members) {
    Actor* actor = roster_.find(id);
    if (actor == nullptr || actor->phase == Phase::DEAD) continue;
    actor->round = 0;
    if (actor->doom) {
      end(*actor);
      continue;
    }
    ++actor->incarnation;
    actor->finished = false;
    actor->phase = Phase::PENDING;
    actor->waits_for = "it is restarting";
    roster_.publish(*actor);
    start_when_due(*actor);
    std::ranges::move(std::exchange(actor->on_stopped, {}), std::back_inserter(waiters));
  }
  for (const Action& waiter : waiters) waiter();
}

void Lifecycle::start_when_due(const Actor& actor) {
  const Action start = [this, id = actor.id, incarnation = actor.incarnation] {
    Actor* same = roster_.find(id);
    if (same != nullptr && same->phase == Phase::PENDING && same->incarnation == incarnation) {
      staffing_.start(*same);
    }
  };
  const TimePoint now = books_.journal.now();
  actor.due > now ? books_.journal.after(actor.due - now, start) : books_.journal.post(start);
}

void Lifecycle::end(Actor& actor) {
  books_.supervisors.release(place_of(actor));
  if (actor.doom) actor.last_death = *actor.doom;
  actor.phase = Phase::DEAD;
  actor.waits_for.clear();
  staffing_.vacate(actor);
  books_.snapshots.erase(actor.id);
  books_.journal.then([this, objects = wire::objects_in(actor.spawn().getArguments())] {
    books_.keeper.let_go(objects);
  });
  roster_.publish(actor);

  // Later, since those who wait may change the roster.
  for (Action& waiter : std::exchange(actor.on_stopped, {})) books_.journal.post(std::move(waiter));
  if (actor.spawn().getDetached())
    books_.journal.post(std::bind_front(on_detached_end_, actor.driver));
  if (actor.spawn().getCollective()) review_soon(actor.team);
  roster_.retire(actor);
  if (actor.is_leased() && actor.doom) roster_.erase(actor);
}

}  // namespace rlrun::head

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

ActorLifecycle::ActorLifecycle(Journal& journal, DirectoryApi& directory_api, Tables tables,
                               ActorScheduler& actor_scheduler,
                               std::function<void(DriverId)> on_detached_end)
    : journal_(journal),
      directory_api_(directory_api),
      tables_(tables),
      actor_scheduler_(actor_scheduler),
      on_detached_end_(std::move(on_detached_end)) {}

void ActorLifecycle::restore(const std::vector<Actor*>& living) {
  for (Actor* actor : living) {
    tables_.order.advance_past(std::max(actor->order, actor->state->restart_set));
    register_actor(*actor);
    if (actor->state->restart_set != 0) add_to_restart_set(actor->state->restart_set, *actor);
    if (actor->state->phase == Phase::PENDING) start_when_due(*actor);
    // This actor is one rank of a multi-process service, and its external program has exited
    // successfully. Check whether all the ranks have now finished, since the head may have crashed
    // before making that check.
    if (actor->state->finished && actor->spawn().getCollective())
      review_soon(actor->state->actor_group);
  }
}

void ActorLifecycle::register_actor(Actor& actor) {
  directory_api_.keep(wire::objects_in(actor.spawn().getArguments()), {});
  tables_.supervisors.adopt(place_of(actor), actor.id);
}

void ActorLifecycle::begin(Actor& actor) {
  register_actor(actor);
  actor_scheduler_.start(actor);
}

void ActorLifecycle::kill(ActorId id, const std::string& why, Action done) {
  Actor* actor = tables_.actor_table.find(id);
  if (actor == nullptr) return done();
  if (actor->state->phase == Phase::DEAD) {
    // A dead task worker's record is kept only so that the client that leased the worker can ask
    // why it died. A kill means that this client is done with the worker, so erase the record.
    if (actor->is_leased()) tables_.actor_table.erase(*actor);
    return done();
  }
  actor->on_stopped.push_back(std::move(done));
  if (!actor->state->kill_reason) {
    actor->state.modify().kill_reason = fmt::format("{} {}", actor->name, why);
    // Let the actor's record be evicted after its death, unless a client may still query it:
    // - The client that leased a task worker may ask why it died.
    // - A group member may be queried through the group's handle.
    // - A client may wait for a service whose external program has already exited successfully.
    if (!actor->is_leased() && !actor->spawn().getGrouped() && !actor->state->finished) {
      actor->on_stopped.emplace_back([this, id] { tables_.actor_table.expire(id); });
    }
  }
  actor_scheduler_.stop(*actor);
  if (!actor->state->has_process) end(*actor);
}

void ActorLifecycle::restart(const link::ReplyTo& reply_to, wire::Restart::Reader request) {
  Actor* actor = tables_.actor_table.find(ActorId{request.getActor()});
  if (actor == nullptr || actor->state->phase == Phase::DEAD || actor->state->kill_reason) {
    return reply_to.fail(
        journal_,
        {Failure::Kind::actor_died,
         actor == nullptr ? "cannot restart an actor whose driver has ended"
                          : actor->state->kill_reason.value_or(actor->state->last_death)});
  }
  Actor::State& state = actor->state.modify();
  const bool is_new = std::exchange(state.last_restart, request.getNonce()) != request.getNonce();
  const bool stops = is_new && state.has_process && state.phase != Phase::STOPPING;
  if (!stops && state.phase != Phase::STOPPING) return reply_to.done(journal_);
  actor->on_stopped.emplace_back([this, reply_to] { reply_to.done(journal_); });
  if (!stops) return;
  state.last_death = actor->name + " was restarted by restart()";
  state.blamed.clear();
  tables_.incidents.note(actor->name, state.last_death);
  tables_.events.log({"stop", actor->name, state.node, state.last_death});
  begin_restart_set(*actor, restart_uncounted(*actor));
}

void ActorLifecycle::on_report(NodeId node, wire::WorkerReport::Reader report) {
  Actor* actor = tables_.actor_table.find(ActorId{report.getActor()});
  if (actor == nullptr || !actor->state->has_process || actor->state->assignment.node != node ||
      actor->state->incarnation != report.getIncarnation()) {
    return;
  }
  if (report.isExited()) {
    const auto exit = report.getExited();
    return on_exit(*actor, {wire::read(exit.getHow()), wire::read(exit.getLastLines()),
                            wire::read(exit.getRunning()), exit.getOverdue(),
                            std::string(wire::view(exit.getUnsentAnswers()))});
  }
  if (report.isFinished() && actor->state->phase != Phase::STOPPING) return on_finished(*actor);
  if (actor->state->phase != Phase::STARTING) return;
  if (report.isReady()) return on_ready(*actor, report);
  actor->state.modify().pid = report.getStarted().getPid();
  if (const std::uint16_t port = report.getStarted().getPort(); port != 0) {
    actor_scheduler_.on_port_reserved(*actor, port);
  }
}

void ActorLifecycle::on_finished(Actor& service) {
  service.state.modify().finished = true;
  if (service.spawn().getCollective()) return end_if_finished(service.group());
  kill(service.id, "has finished", [] {});
}

void ActorLifecycle::review_soon(const std::shared_ptr<ActorGroup>& actor_group) {
  if (std::exchange(actor_group->review_is_due, true)) return;
  journal_.post([this, weak = std::weak_ptr(actor_group)] {
    const auto same = weak.lock();
    if (!same) return;
    same->review_is_due = false;
    actor_scheduler_.start_collective(*same);
    if (same->state->spawn->hasService()) end_if_finished(*same);
  });
}

void ActorLifecycle::end_if_finished(ActorGroup& actor_group) {
  // Look for a rank whose external program has not exited successfully yet. Start where the
  // previous search stopped, so that all searches together visit each rank about once.
  for (std::size_t left = actor_group.state->members.size(); left > 0; --left) {
    const Actor* rank = tables_.actor_table.find(actor_group.state->members[actor_group.straggler]);
    const bool lives = rank != nullptr && rank->state->phase != Phase::DEAD;
    if (lives && (!rank->state->finished || rank->state->phase == Phase::STOPPING)) return;
    actor_group.straggler = (actor_group.straggler + 1) % actor_group.state->members.size();
  }
  for (const ActorId id : std::vector(actor_group.state->members)) kill(id, "has finished", [] {});
}

void ActorLifecycle::on_ready(Actor& actor, wire::WorkerReport::Reader report) {
  Actor::State& state = actor.state.modify();
  state.phase = Phase::ALIVE;
  state.address = wire::read(report.getReady());
  state.endpoint = wire::read(report.getEndpoint());
  tables_.actor_table.publish(actor);
  if (actor.is_leased()) return;
  tables_.events.announce(actor, state.incarnation == 0 ? "start" : "restart",
                          fmt::format("incarnation {}, process {}", state.incarnation, state.pid));
}

void ActorLifecycle::on_node_lost(const Membership::Member& node, const std::string& why) {
  for (const ActorId id : actor_scheduler_.remove_node(node)) {
    // Handling an earlier death in this loop may already have ended this actor.
    Actor* actor = tables_.actor_table.find(id);
    if (actor == nullptr || actor->state->phase == Phase::DEAD) continue;
    if (!actor->state->has_process && actor->state->rendezvous.empty()) continue;
    actor->state.modify().node = node.offer.node.hostname;
    on_exit(*actor,
            {.how = (node.left ? "ended with its node: " : "was lost with its node: ") + why,
             .last_lines = actor->last_lines,
             .lost_node = node.id(),
             .foreseen = node.left});
  }
}

void ActorLifecycle::on_client_gone(ClientId client) {
  for (const ActorId worker : tables_.actor_table.leased_to(client))
    kill(worker, "lost its caller", [] {});
}

void ActorLifecycle::on_infeasible(Actor& actor, const std::string& reason) {
  const std::string& last_death = actor.state->last_death;
  end(actor, fmt::format("{} cannot start: it {}{}{}", actor.name, reason,
                         last_death.empty() ? "" : ". Before that, ", last_death));
}

void ActorLifecycle::on_exit(Actor& actor, const Death& death) {
  const ClientId client = actor.client();
  actor.state.modify().unsent_answers = death.unsent_answers;
  actor_scheduler_.release(actor);
  if (actor.state->phase != Phase::STOPPING) {
    on_death(actor, death);
  } else if (actor.state->restart_set == 0) {
    end(actor);
  } else {
    restart_sets_.at(actor.state->restart_set).awaited.erase(actor.id);
    finish_if_fenced(actor.state->restart_set);
  }
  on_client_gone(client);
}

void ActorLifecycle::on_death(Actor& actor, const Death& death) {
  Supervisors::RestartDecision decision{{actor.id}};
  const bool only_moves = death.foreseen && (is_supervised(actor) || actor.is_leased());
  if ((death.overdue || only_moves) && !actor.is_leased()) {
    decision = restart_uncounted(actor);
  } else if (is_supervised(actor)) {
    decision = tables_.supervisors.on_death(place_of(actor), journal_.now(), death.lost_node);
  }
  Actor::State& state = actor.state.modify();
  state.last_death = fmt::format("{} on {} {}{}{}", actor.name, state.node, death.how,
                                 decision.text, quote_last_lines(death.last_lines));
  state.blamed = death.blamed;
  state.blamed_are_overdue = death.overdue;
  only_moves ? tables_.incidents.note(actor.name, state.last_death)
             : tables_.incidents.on_death(actor.name, state.last_death);
  tables_.events.announce(actor, "death", state.last_death);
  // End a dead task worker directly, so that its record stays and the client that leased it can ask
  // why it died. The usual restart path would mark the worker as killed, which causes its record to
  // be erased.
  if (actor.is_leased()) return end(actor);
  begin_restart_set(actor, decision);
}

Supervisors::RestartDecision ActorLifecycle::restart_uncounted(const Actor& actor) {
  return {is_supervised(actor)            ? tables_.supervisors.restart_freely(place_of(actor))
          : actor.spawn().getCollective() ? actor.group().state->members
                                          : std::vector{actor.id},
          Duration::zero()};
}

void ActorLifecycle::begin_restart_set(const Actor& first,
                                       const Supervisors::RestartDecision& decision) {
  const std::uint64_t restart_set = tables_.order.next();
  for (const ActorId id : decision.actors) {
    Actor& actor = *tables_.actor_table.find(id);
    if (actor.state->phase == Phase::DEAD) continue;
    const std::string cause = &actor == &first ? first.state->last_death
                                               : fmt::format("{} was stopped because {}",
                                                             actor.name, first.state->last_death);
    Actor::State& state = actor.state.modify();
    if (&actor != &first && state.phase != Phase::STOPPING) {
      state.last_death = cause;
      state.blamed.clear();
    }
    if (!decision.restart_after && !state.kill_reason) state.kill_reason = cause;
    state.due = later(journal_.now(), decision.restart_after.value_or(Duration{}));
    actor_scheduler_.stop(actor);
    if (state.restart_set == 0) add_to_restart_set(restart_set, actor);
    if (state.restart_set == restart_set) continue;
    const auto other = restart_sets_.extract(state.restart_set);
    for (const ActorId member_id : other.mapped().members) {
      Actor* member = tables_.actor_table.find(member_id);
      if (member != nullptr && member->state->phase != Phase::DEAD)
        add_to_restart_set(restart_set, *member);
    }
  }
  finish_if_fenced(restart_set);
}

void ActorLifecycle::add_to_restart_set(std::uint64_t restart_set, Actor& actor) {
  actor.state.modify().restart_set = restart_set;
  restart_sets_[restart_set].members.push_back(actor.id);
  if (actor.state->has_process) restart_sets_[restart_set].awaited.insert(actor.id);
}

void ActorLifecycle::finish_if_fenced(std::uint64_t restart_set) {
  if (!restart_sets_.at(restart_set).awaited.empty()) return;
  const auto entry = restart_sets_.extract(restart_set);
  std::vector<Action> waiters;
  for (const ActorId id : entry.mapped().members) {
    Actor* actor = tables_.actor_table.find(id);
    if (actor == nullptr || actor->state->phase == Phase::DEAD) continue;
    Actor::State& state = actor->state.modify();
    state.restart_set = 0;
    if (state.kill_reason) {
      end(*actor);
      continue;
    }
    ++state.incarnation;
    state.finished = false;
    state.phase = Phase::PENDING;
    actor->waits_for = "it is restarting";
    tables_.actor_table.publish(*actor);
    start_when_due(*actor);
    std::ranges::move(std::exchange(actor->on_stopped, {}), std::back_inserter(waiters));
  }
  for (const Action& waiter : waiters) waiter();
}

void ActorLifecycle::start_when_due(const Actor& actor) {
  const Action start = [this, id = actor.id, incarnation = actor.state->incarnation] {
    Actor* same = tables_.actor_table.find(id);
    if (same != nullptr && same->state->phase == Phase::PENDING &&
        same->state->incarnation == incarnation) {
      actor_scheduler_.start(*same);
    }
  };
  const TimePoint now = journal_.now();
  actor.state->due > now ? journal_.after(actor.state->due - now, start) : journal_.post(start);
}

void ActorLifecycle::end(Actor& actor, const std::optional<std::string>& cause) {
  tables_.supervisors.release(place_of(actor));
  actor_scheduler_.withdraw(actor);
  Actor::State& state = actor.state.modify();
  state.last_death = state.kill_reason.value_or(cause.value_or(state.last_death));
  state.phase = Phase::DEAD;
  actor.waits_for.clear();
  tables_.snapshots.erase(actor.id);
  journal_.then([this, objects = wire::objects_in(actor.spawn().getArguments())] {
    directory_api_.let_go(objects);
  });
  tables_.actor_table.publish(actor);

  // Post the callbacks instead of running them, since they may change the actor table.
  for (Action& waiter : std::exchange(actor.on_stopped, {})) journal_.post(std::move(waiter));
  if (actor.spawn().getDetached()) journal_.post(std::bind_front(on_detached_end_, actor.driver));
  if (actor.spawn().getCollective()) review_soon(actor.state->actor_group);
  tables_.actor_table.retire(actor);
  if (actor.is_leased() && actor.state->kill_reason) tables_.actor_table.erase(actor);
}

}  // namespace rlrun::head

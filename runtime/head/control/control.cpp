#include "runtime/head/control/control.hpp"

#include <fmt/format.h>

#include "runtime/head/control/status.hpp"

namespace rlrun::head {
namespace {

constexpr std::chrono::seconds kShutdownGrace{5};

}  // namespace

Control::Control(Journal& journal, ClusterSpec cluster, DirectoryApi& directory_api)
    : io_(journal),
      directory_api_(directory_api),
      cluster_(std::move(cluster)),
      scheduler_(cluster_.expected_nodes, cluster_.pools),
      state_(cluster_, journal, directory_api, scheduler_, *this),
      placement_groups_(journal, directory_api, scheduler_,
                        [this] { actor_scheduler_.decide_soon(); }),
      actor_scheduler_(journal,
                       {state_.nodes, state_.clients, state_.drivers, state_.actor_table,
                        state_.snapshots, state_.gpu_meter},
                       scheduler_, placement_groups_, cluster_.join_timeout,
                       std::bind_front(&ActorLifecycle::on_infeasible, &lifecycle_)),
      lifecycle_(journal, directory_api,
                 {state_.actor_table, state_.supervisors, state_.snapshots, state_.incidents,
                  state_.events, state_.order},
                 actor_scheduler_,
                 [this](DriverId owner) { driver_manager_.close_if_abandoned(owner); }),
      actor_factory_(
          journal,
          {state_.clients, state_.drivers, state_.actor_table, state_.supervisors, state_.order},
          placement_groups_, actor_scheduler_, lifecycle_),
      group_manager_(journal, state_.actor_table, actor_factory_, lifecycle_),
      driver_manager_(journal,
                      {state_.info, state_.nodes, state_.clients, state_.drivers,
                       state_.actor_table, state_.supervisors},
                      placement_groups_, lifecycle_, group_manager_, cluster_.join_timeout),
      autoscaling_(journal, directory_api, {state_.nodes, state_.drivers}, scheduler_),
      log_relay_({state_.nodes, state_.clients, state_.drivers, state_.actor_table}, cluster_.log) {
  directory_api.on_token_freed([this](ObjectId token) {
    io_.post([this, token] { placement_groups_.release(placement::RequestId{raw(token)}); });
  });
  io_.accept(link::Target::control, *this);
}

void Control::restore(const Records& records) {
  state_.incidents.restore(records);
  state_.gpu_meter.restore(records);
  if (!cluster_.last_head.empty()) {
    state_.incidents.on_head_restart(cluster_.last_head);
    state_.events.log({"restart", "", "", cluster_.last_head});
  }
  state_.nodes.restore(records);
  for (const Membership::Member* node : state_.nodes.all()) {
    if (node->alive) register_node(*node);
  }
  state_.drivers.restore(records);
  state_.snapshots.restore(records);
  state_.order.advance_past(state_.supervisors.restore(records));
  const ActorTable::Restored restored = state_.actor_table.restore(records);
  actor_scheduler_.restore_nodes();
  state_.order.advance_past(placement_groups_.restore(records));
  actor_scheduler_.restore_assignments(restored);
  placement_groups_.resume();
  lifecycle_.restore(restored.living);
  for (const auto& group : restored.groups) {
    state_.actor_table.erase_if_unused(*group);
    const Drivers::Driver* driver = state_.drivers.find(group->state->driver);
    if (driver != nullptr && !driver->ending) group_manager_.add(group);
  }
  driver_manager_.resume();
  directory_api_.on_restored();
}

void Control::on_message(LinkId link, wire::Reader message) {
  if (state_.clients.sessions().is_stale(link)) return;
  if (message.isIntroduction()) return introduce(link, message.getIntroduction());
  const link::ReplyTo reply_to{link, message.getRequest()};
  if (on_node_message(reply_to, message) || on_driver_message(reply_to, message) ||
      on_actor_message(reply_to, message) || on_placement_message(reply_to, message) ||
      on_group_message(reply_to, message) || on_query(reply_to, message)) {
    return;
  }
  reply_to.fail(io_, {.text = "the head does not know this request; is its rlrun older?"});
}

void Control::introduce(LinkId link, wire::Introduction::Reader introduction) {
  if (!state_.clients.admit(link, introduction)) return;
  const ClientId client{introduction.getClient()};
  if (const Membership::Member* node = state_.nodes.find(NodeId{raw(client)})) {
    driver_manager_.list_to(client);
    log_relay_.give_back_all_credit(node->id());
    actor_scheduler_.resend_commands(node->id());
  } else if (const Drivers::Driver* driver = state_.drivers.find(client)) {
    driver_manager_.on_present(*driver);
    if (introduction.getAttempt() == 1) return;
    for (const auto* any : state_.nodes.all()) log_relay_.give_back_all_credit(any->id());
  }
}

void Control::on_closed(LinkId link, const Failure& /*why*/) {
  state_.nodes.on_closed(link);
  state_.actor_table.on_closed(link);
  group_manager_.on_closed(link);
  long_waits_.erase(link);
  if (const auto* driver = state_.drivers.find(state_.clients.sessions().on_closed(link))) {
    driver_manager_.on_absent(*driver);
  }
}

bool Control::on_node_message(const link::ReplyTo& reply_to, wire::Reader message) {
  if (message.isHeartbeat()) {
    if (state_.nodes.on_heartbeat(reply_to.link)) reply_to.done(io_.unheld());
  } else if (message.isJoin()) {
    join(reply_to, message.getJoin());
  } else if (message.isLeave()) {
    state_.nodes.on_leave(reply_to.link, wire::read(message.getLeave()));
  } else if (message.isDepart()) {
    state_.nodes.on_departure(reply_to.link);
  } else if (message.isGetNeeds()) {
    autoscaling_.send_needs(reply_to);
  } else if (message.isDismiss()) {
    autoscaling_.dismiss(reply_to, NodeId{message.getDismiss()});
  } else if (message.isDown()) {
    reply_to.done(io_.unheld());
    cluster_.on_down();
  } else if (message.isWorkerReport()) {
    lifecycle_.on_report(NodeId{raw(client_of(reply_to))}, message.getWorkerReport());
    reply_to.done(io_);
  } else if (message.isOutput()) {
    log_relay_.relay_output(message.getOutput());
  } else {
    return false;
  }
  return true;
}

bool Control::on_driver_message(const link::ReplyTo& reply_to, wire::Reader message) {
  if (message.isOpenDriver()) {
    driver_manager_.open(reply_to, message.getOpenDriver());
    return true;
  }
  if (message.isStop()) {
    driver_manager_.stop_all([] {})
        ? reply_to.done(io_)
        : reply_to.fail(io_, {.text = "no driver runs on this cluster"});
    return true;
  }
  if (message.isAwaitStop()) {
    driver_manager_.stop_all([this, reply_to] { reply_to.done(io_); });
    return true;
  }
  if (message.isTimeIsShort()) {
    driver_manager_.warn_of_time_limit();
    reply_to.done(io_);
    return true;
  }
  if (message.isCloseAttachment()) {
    driver_manager_.close_attachment(message.getCloseAttachment(),
                                     [this, reply_to] { reply_to.done(io_); });
    return true;
  }
  Drivers::Driver* driver = state_.drivers.find(client_of(reply_to));
  if (driver == nullptr) return false;
  if (message.isProgram()) {
    state_.drivers.set_program(*driver, wire::keep(message.getProgram()));
    reply_to.done(io_);
  } else if (message.isRunFolder()) {
    state_.drivers.set_run_folder(*driver, wire::read(message.getRunFolder()));
    reply_to.done(io_);
  } else if (message.isSettled()) {
    state_.drivers.settle(*driver, NodeId{message.getSettled()});
    reply_to.done(io_);
  } else if (message.isCloseDriver()) {
    driver_manager_.close(driver->id, [this, reply_to] { reply_to.done(io_); });
  } else if (message.isOutputTaken()) {
    log_relay_.relay_credit(message.getOutputTaken());
  } else {
    return false;
  }
  return true;
}

bool Control::on_actor_message(const link::ReplyTo& reply_to, wire::Reader message) {
  if (message.isCommit()) {
    state_.snapshots.commit(client_of(reply_to), reply_to, wire::keep(message.getCommit()));
  } else if (message.isSpawn()) {
    spawn(reply_to, message.getSpawn());
  } else if (message.isSupervise()) {
    answer(reply_to, state_.supervisors.add(message.getSupervise(), state_.order.next()));
  } else if (message.isWatch()) {
    state_.actor_table.watch(reply_to.link, ActorId{message.getWatch()});
  } else if (message.isKill()) {
    lifecycle_.kill(ActorId{message.getKill()}, "was killed by kill()",
                    [this, reply_to] { reply_to.done(io_); });
  } else if (message.isRestart()) {
    lifecycle_.restart(reply_to, message.getRestart());
  } else if (message.isFind()) {
    find(reply_to, wire::read(message.getFind()));
  } else {
    return false;
  }
  return true;
}

bool Control::on_placement_message(const link::ReplyTo& reply_to, wire::Reader message) {
  if (message.isReserve()) {
    const auto refusal = placement_groups_.reserve(message.getReserve(), state_.order.next());
    // Answer after the scheduler has run, so that the client's next query already shows whether the
    // placement group was placed.
    io_.post([this, reply_to, refusal] { answer(reply_to, refusal); });
  } else if (message.isAwaitPlacement()) {
    placement_groups_.report_placement(reply_to, placement::RequestId{message.getAwaitPlacement()},
                                       true);
  } else if (message.isGetPlacement()) {
    placement_groups_.report_placement(reply_to, placement::RequestId{message.getGetPlacement()},
                                       false);
  } else if (message.isLend()) {
    actor_scheduler_.set_lent(ActorId{message.getLend()}, true);
  } else if (message.isReclaim()) {
    actor_scheduler_.set_lent(ActorId{message.getReclaim()}, false);
  } else {
    return false;
  }
  return true;
}

bool Control::on_group_message(const link::ReplyTo& reply_to, wire::Reader message) {
  if (message.isWatchGroup()) {
    group_manager_.watch(reply_to, ActorId{message.getWatchGroup()});
  } else if (message.isFindGroup()) {
    group_manager_.find(reply_to, wire::read(message.getFindGroup()));
  } else if (message.isResize()) {
    group_manager_.resize(reply_to, message.getResize());
  } else if (message.isGroupSeen()) {
    group_manager_.on_seen(reply_to.link, ActorId{message.getGroupSeen()});
  } else {
    return false;
  }
  return true;
}

bool Control::on_query(const link::ReplyTo& reply_to, wire::Reader message) {
  if (message.isAwaitNodes()) {
    state_.nodes.await(message.getAwaitNodes(), [this, reply_to] { send_status(reply_to, false); });
  } else if (message.isGetStatus()) {
    send_status(reply_to, true);
  } else if (message.isGetCluster()) {
    reply_to.answer(io_, [&](wire::Builder reply) { state_.info.write(reply.initCluster()); });
  } else if (message.isGetSummary()) {
    reply_to.answer(io_, [&](wire::Builder reply) { state_.incidents.write(reply.initSummary()); });
  } else if (message.isWaitLasts()) {
    long_waits_[reply_to.link][reply_to.request] = {wire::read(message.getWaitLasts().getKey()),
                                                    wire::read(message.getWaitLasts().getValue())};
  } else if (message.isWaitEnded()) {
    long_waits_[reply_to.link].erase(reply_to.request);
  } else {
    return false;
  }
  return true;
}

void Control::answer(const link::ReplyTo& reply_to, const std::optional<Failure>& refusal) {
  refusal ? reply_to.fail(io_, *refusal) : reply_to.done(io_);
}

void Control::spawn(const link::ReplyTo& reply_to, wire::Spawn::Reader spawn) {
  const ActorId first{spawn.getActors()[0]};
  if (state_.actor_table.find(first) == nullptr) {
    if (const auto old = actor_factory_.superseded_by(spawn); !old.empty()) {
      const Action one_less = countdown(
          old.size(), [this, reply_to, kept = wire::keep(spawn)] { this->spawn(reply_to, *kept); });
      for (const ActorId id : old)
        lifecycle_.kill(id, "was replaced by its restarted maker", one_less);
      return;
    }
    const auto outcome = actor_factory_.create(spawn, client_of(reply_to));
    if (const auto* refusal = std::get_if<Failure>(&outcome)) return reply_to.fail(io_, *refusal);
    if (spawn.getGrouped()) group_manager_.add(std::get<std::shared_ptr<ActorGroup>>(outcome));
  }
  std::string name = state_.actor_table.find(first)->name;
  if (spawn.getGrouped()) name.erase(name.rfind('/'));
  reply_to.answer(io_, [&](wire::Builder message) { message.setName(wire::text(name)); });
}

void Control::join(const link::ReplyTo& reply_to, wire::Join::Reader join) {
  if (!state_.nodes.join(reply_to.link, join)) {
    return state_.clients.sessions().expel(reply_to.link, "it counts this node as lost");
  }
  reply_to.answer(io_, [&](wire::Builder message) { state_.info.write(message.initCluster()); });
  if (on_shut_down_) io_.send(reply_to.link, [](wire::Builder message) { message.setShutdown(); });
}

void Control::register_node(const Membership::Member& node) {
  state_.clients.add(link::daemon_client(node.id()));
  directory_api_.on_node_joined(node.join);
  if (node.join->getHostsHead()) state_.info.set_deputy(wire::read(node.join->getAddress()));
}

void Control::on_node_joined(const Membership::Member& node) {
  register_node(node);
  actor_scheduler_.add_node(node);
  driver_manager_.on_node_joined(node);
  if (!node.join->getHostsHead()) return;
  for (const Membership::Member* other : state_.nodes.all()) {
    io_.send(other->link, [&](wire::Builder message) { state_.info.write(message.initCluster()); });
  }
}

void Control::on_node_lost(const Membership::Member& node, const std::string& why) {
  if (on_shut_down_) {
    // The cluster is shutting down, but the lost node must still be removed from the scheduler.
    // Otherwise an actor that is waiting to restart could be placed on that node.
    actor_scheduler_.remove_node(node);
    if (state_.nodes.living() == 0) on_shut_down_();
    return;
  }
  const std::string& hostname = node.offer.node.hostname;
  const std::string cause = fmt::format("{} is {}: {}", hostname, node.left ? "gone" : "lost", why);
  if (!node.left) state_.incidents.on_node_lost(cause);
  state_.events.announce_to_all({node.left ? "node_left" : "node_lost", "", hostname, cause});
  state_.clients.remove(link::daemon_client(node.id()));
  io_.then([this, id = node.id()] { directory_api_.on_node_lost(id); });
  lifecycle_.on_node_lost(node, why);
  driver_manager_.on_node_lost();
}

void Control::shut_down(Action done) {
  on_shut_down_ = std::move(done);
  for (const Membership::Member* node : state_.nodes.all()) {
    // Messages normally wait until the journal has been flushed. Send this one at once, so that the
    // daemons shut down even if the journal cannot be written.
    io_.unheld().send(node->link, [](wire::Builder message) { message.setShutdown(); });
  }
  io_.after(state_.nodes.living() == 0 ? Duration{} : kShutdownGrace, on_shut_down_);
}

void Control::find(const link::ReplyTo& reply_to, const std::string& name) {
  const Actor* actor = state_.actor_table.find(name);
  if (actor == nullptr || actor->is_leased()) return reply_to.done(io_);
  reply_to.answer(io_, [&](wire::Builder message) { write(message.initActorState(), *actor); });
}

void Control::send_status(const link::ReplyTo& reply_to, bool with_actors) {
  reply_to.answer(io_, [&](wire::Builder message) {
    auto status = message.initStatus();
    state_.info.write(status.initCluster());
    state_.nodes.write(status);
    if (!with_actors) return;
    std::map<std::string, std::string> waiting = actor_scheduler_.refresh_waiting();
    for (const auto& [link, waits] : long_waits_) {
      for (const auto& [request, wait] : waits) waiting.insert(wait);
    }
    wire::write(status.initWaiting(waiting.size()), waiting);
    write_status(status, state_, scheduler_, placement_groups_);
    status.setNow(ticks_of(io_.now()));
  });
}

}  // namespace rlrun::head

#include "runtime/head/control/control.hpp"

#include <fmt/format.h>

#include "runtime/head/control/log_relay.hpp"
#include "runtime/head/control/status.hpp"

namespace rlrun::head {
namespace {

constexpr std::chrono::seconds kShutdownGrace{5};

}  // namespace

Control::Control(Journal& journal, ClusterSpec cluster, Keeper& keeper)
    : io_(journal), books_(std::move(cluster), journal, keeper, *this) {
  keeper.on_token_freed([this](ObjectId token) {
    io_.post([this, token] {
      lifecycle_.staffing().reservations().release(placement::Ticket{raw(token)});
    });
  });
  io_.accept(link::Target::control, *this);
}

void Control::restore(const Records& records) {
  books_.incidents.restore(records);
  books_.gpu_meter.restore(records);
  if (!books_.cluster.last_head.empty()) {
    books_.incidents.on_head_restart(books_.cluster.last_head);
    books_.log({"restart", "", "", books_.cluster.last_head});
  }
  books_.nodes.restore(records);
  for (const Membership::Member* node : books_.nodes.all()) {
    if (node->alive) enrol(*node);
  }
  books_.drivers.restore(records);
  books_.snapshots.restore(records);
  books_.last_order = books_.supervisors.restore(records);
  const auto [living, groups] = books_.roster.restore(records);
  lifecycle_.restore(records, living);
  for (const auto& group : groups) {
    books_.roster.touch(group);
    const Drivers::Driver* driver = books_.drivers.find(group->driver);
    if (driver != nullptr && !driver->ending) teams_.add(group);
  }
  stays_.resume();
  books_.keeper.on_restored();
}

void Control::on_message(LinkId link, wire::Reader message) {
  if (books_.clients.sessions().is_stale(link)) return;
  if (message.isIntroduction()) return introduce(link, message.getIntroduction());
  const link::ReplyTo asker{link, message.getRequest()};
  if (on_node_message(asker, message) || on_driver_message(asker, message) ||
      on_actor_message(asker, message) || on_placement_message(asker, message) ||
      on_group_message(asker, message) || on_inquiry(asker, message)) {
    return;
  }
  asker.fail(io_, {.text = "the head does not know this request; is its rlrun older?"});
}

void Control::introduce(LinkId link, wire::Introduction::Reader introduction) {
  if (!books_.clients.admit(link, introduction)) return;
  const ClientId client{introduction.getClient()};
  if (const Membership::Member* node = books_.nodes.find(NodeId{raw(client)})) {
    stays_.list_to(client);
    give_back_all_credit(books_, node->id());
    lifecycle_.staffing().remind(node->id());
  } else if (const Drivers::Driver* driver = books_.drivers.find(client)) {
    stays_.on_present(*driver);
    if (introduction.getAttempt() == 1) return;
    for (const auto* any : books_.nodes.all()) give_back_all_credit(books_, any->id());
  }
}

void Control::on_closed(LinkId link, const Failure& /*why*/) {
  books_.nodes.on_closed(link);
  books_.roster.on_closed(link);
  teams_.on_closed(link);
  long_waits_.erase(link);
  if (const auto* driver = books_.drivers.find(books_.clients.sessions().on_closed(link))) {
    stays_.on_absent(*driver);
  }
}

bool Control::on_node_message(const link::ReplyTo& asker, wire::Reader message) {
  if (message.isHeartbeat()) {
    if (books_.nodes.on_heartbeat(asker.link)) asker.done(io_.unheld());
  } else if (message.isJoin()) {
    join(asker, message.getJoin());
  } else if (message.isLeave()) {
    books_.nodes.on_leave(asker.link, wire::read(message.getLeave()));
  } else if (message.isDepart()) {
    books_.nodes.on_departure(asker.link);
  } else if (message.isGetNeeds()) {
    elasticity_.send_needs(asker);
  } else if (message.isDismiss()) {
    elasticity_.dismiss(asker, NodeId{message.getDismiss()});
  } else if (message.isDown()) {
    asker.done(io_.unheld());
    books_.cluster.on_down();
  } else if (message.isWorkerReport()) {
    lifecycle_.on_report(NodeId{raw(client_of(asker))}, message.getWorkerReport());
    asker.done(io_);
  } else if (message.isOutput()) {
    relay_output(books_, message.getOutput());
  } else {
    return false;
  }
  return true;
}

bool Control::on_driver_message(const link::ReplyTo& asker, wire::Reader message) {
  if (message.isOpenDriver()) {
    stays_.open(asker, message.getOpenDriver());
    return true;
  }
  if (message.isStop()) {
    stays_.stop_all([] {}) ? asker.done(io_)
                           : asker.fail(io_, {.text = "no driver runs on this cluster"});
    return true;
  }
  if (message.isAwaitStop()) {
    stays_.stop_all([this, asker] { asker.done(io_); });
    return true;
  }
  if (message.isCloseAttachment()) {
    stays_.close_attachment(message.getCloseAttachment(), [this, asker] { asker.done(io_); });
    return true;
  }
  Drivers::Driver* driver = books_.drivers.find(client_of(asker));
  if (driver == nullptr) return false;
  if (message.isProgram()) {
    books_.drivers.set_program(*driver, wire::keep(message.getProgram()));
    asker.done(io_);
  } else if (message.isRunFolder()) {
    books_.drivers.set_run_folder(*driver, wire::read(message.getRunFolder()));
    asker.done(io_);
  } else if (message.isCloseDriver()) {
    stays_.close(driver->id, [this, asker] { asker.done(io_); });
  } else if (message.isOutputTaken()) {
    relay_credit(books_, message.getOutputTaken());
  } else {
    return false;
  }
  return true;
}

bool Control::on_actor_message(const link::ReplyTo& asker, wire::Reader message) {
  if (message.isCommit()) {
    books_.snapshots.commit(client_of(asker), asker, wire::keep(message.getCommit()));
  } else if (message.isSpawn()) {
    spawn(asker, message.getSpawn());
  } else if (message.isSupervise()) {
    answer(asker, books_.supervisors.add(message.getSupervise(), books_.next_order()));
  } else if (message.isWatch()) {
    books_.roster.watch(asker.link, ActorId{message.getWatch()});
  } else if (message.isKill()) {
    lifecycle_.kill(ActorId{message.getKill()}, "was killed by kill()",
                    [this, asker] { asker.done(io_); });
  } else if (message.isRestart()) {
    lifecycle_.restart(asker, message.getRestart());
  } else if (message.isFind()) {
    find(asker, wire::read(message.getFind()));
  } else {
    return false;
  }
  return true;
}

bool Control::on_placement_message(const link::ReplyTo& asker, wire::Reader message) {
  Staffing& staffing = lifecycle_.staffing();
  if (message.isReserve()) {
    const auto refusal = staffing.reservations().reserve(message.getReserve(), books_.next_order());
    // After the decision, so that the asker's next question finds it made.
    io_.post([this, asker, refusal] { answer(asker, refusal); });
  } else if (message.isAwaitPlacement()) {
    staffing.reservations().inquire(asker, placement::Ticket{message.getAwaitPlacement()}, true);
  } else if (message.isGetPlacement()) {
    staffing.reservations().inquire(asker, placement::Ticket{message.getGetPlacement()}, false);
  } else if (message.isLend()) {
    staffing.set_lent(ActorId{message.getLend()}, true);
  } else if (message.isReclaim()) {
    staffing.set_lent(ActorId{message.getReclaim()}, false);
  } else {
    return false;
  }
  return true;
}

bool Control::on_group_message(const link::ReplyTo& asker, wire::Reader message) {
  if (message.isWatchGroup()) {
    teams_.watch(asker, ActorId{message.getWatchGroup()});
  } else if (message.isFindGroup()) {
    teams_.find(asker, wire::read(message.getFindGroup()));
  } else if (message.isResize()) {
    teams_.resize(asker, message.getResize());
  } else if (message.isGroupSeen()) {
    teams_.on_seen(asker.link, ActorId{message.getGroupSeen()});
  } else {
    return false;
  }
  return true;
}

bool Control::on_inquiry(const link::ReplyTo& asker, wire::Reader message) {
  if (message.isAwaitNodes()) {
    books_.nodes.await(message.getAwaitNodes(), [this, asker] { send_status(asker, false); });
  } else if (message.isGetStatus()) {
    send_status(asker, true);
  } else if (message.isGetCluster()) {
    asker.answer(io_, [&](wire::Builder reply) { books_.write(reply.initCluster()); });
  } else if (message.isGetSummary()) {
    asker.answer(io_, [&](wire::Builder reply) { books_.incidents.write(reply.initSummary()); });
  } else if (message.isWaitLasts()) {
    long_waits_[asker.link][asker.request] = {wire::read(message.getWaitLasts().getKey()),
                                              wire::read(message.getWaitLasts().getValue())};
  } else if (message.isWaitEnded()) {
    long_waits_[asker.link].erase(asker.request);
  } else {
    return false;
  }
  return true;
}

void Control::answer(const link::ReplyTo& asker, const std::optional<Failure>& refusal) {
  refusal ? asker.fail(io_, *refusal) : asker.done(io_);
}

void Control::spawn(const link::ReplyTo& asker, wire::Spawn::Reader spawn) {
  const ActorId first{spawn.getActors()[0]};
  if (books_.roster.find(first) == nullptr) {
    if (const auto old = hiring_.superseded_by(spawn); !old.empty()) {
      const Action one_less = countdown(
          old.size(), [this, asker, kept = wire::keep(spawn)] { this->spawn(asker, *kept); });
      for (const ActorId id : old)
        lifecycle_.kill(id, "was replaced by its restarted maker", one_less);
      return;
    }
    const auto outcome = hiring_.hire(spawn, client_of(asker));
    if (const auto* refusal = std::get_if<Failure>(&outcome)) return asker.fail(io_, *refusal);
    if (spawn.getGrouped()) teams_.add(std::get<std::shared_ptr<Team>>(outcome));
  }
  std::string name = books_.roster.find(first)->name;
  if (spawn.getGrouped()) name.erase(name.rfind('/'));
  asker.answer(io_, [&](wire::Builder message) { message.setName(wire::text(name)); });
}

void Control::join(const link::ReplyTo& asker, wire::Join::Reader join) {
  if (!books_.nodes.join(asker.link, join)) {
    return books_.clients.sessions().expel(asker.link, "it counts this node as lost");
  }
  asker.answer(io_, [&](wire::Builder message) { books_.write(message.initCluster()); });
  if (on_shut_down_) io_.send(asker.link, [](wire::Builder message) { message.setShutdown(); });
}

void Control::enrol(const Membership::Member& node) {
  books_.clients.add(link::daemon_client(node.id()));
  books_.keeper.on_node_joined(node.join);
  if (node.join->getHostsHead()) books_.deputy = wire::read(node.join->getAddress());
}

void Control::on_node_joined(const Membership::Member& node) {
  enrol(node);
  lifecycle_.staffing().add_node(node);
  stays_.on_node_joined(node);
  if (!node.join->getHostsHead()) return;
  for (const Membership::Member* other : books_.nodes.all()) {
    io_.send(other->link, [&](wire::Builder message) { books_.write(message.initCluster()); });
  }
}

void Control::on_node_lost(const Membership::Member& node, const std::string& why) {
  if (on_shut_down_) {
    lifecycle_.staffing().remove_node(node);  // A restart may still be due.
    if (books_.nodes.living() == 0) on_shut_down_();
    return;
  }
  const std::string& hostname = node.offer.node.hostname;
  const std::string cause = fmt::format("{} is {}: {}", hostname, node.left ? "gone" : "lost", why);
  if (!node.left) books_.incidents.on_node_lost(cause);
  const Drivers::Event event{node.left ? "node_left" : "node_lost", "", hostname, cause};
  books_.log(event);
  books_.drivers.tell_all(event);
  books_.clients.remove(link::daemon_client(node.id()));
  io_.then([this, id = node.id()] { books_.keeper.on_node_lost(id); });
  lifecycle_.on_node_lost(node, why);
}

void Control::shut_down(Action done) {
  on_shut_down_ = std::move(done);
  for (const Membership::Member* node : books_.nodes.all()) {
    // A journal that fails must not keep the cluster alive.
    io_.unheld().send(node->link, [](wire::Builder message) { message.setShutdown(); });
  }
  io_.after(books_.nodes.living() == 0 ? Duration{} : kShutdownGrace, on_shut_down_);
}

void Control::find(const link::ReplyTo& asker, const std::string& name) {
  const Actor* actor = books_.roster.find(name);
  if (actor == nullptr || actor->is_leased()) return asker.done(io_);
  asker.answer(io_, [&](wire::Builder message) { write(message.initActorState(), *actor); });
}

void Control::send_status(const link::ReplyTo& asker, bool with_actors) {
  asker.answer(io_, [&](wire::Builder message) {
    auto status = message.initStatus();
    books_.write(status.initCluster());
    books_.nodes.write(status);
    if (!with_actors) return;
    std::map<std::string, std::string> waiting = lifecycle_.staffing().refresh_waiting();
    for (const auto& [link, waits] : long_waits_) {
      for (const auto& [request, wait] : waits) waiting.insert(wait);
    }
    wire::write(status.initWaiting(waiting.size()), waiting);
    write_overview(status, books_, lifecycle_.staffing());
  });
}

}  // namespace rlrun::head

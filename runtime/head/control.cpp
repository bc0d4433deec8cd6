#include "runtime/head/control.hpp"

#include <fmt/format.h>

namespace rlrun::head {
namespace {

constexpr std::chrono::seconds kShutdownGrace{5};

}  // namespace

Control::Control(link::Io& io, ClusterSpec cluster, Keeper& keeper)
    : io_(io),
      cluster_(std::move(cluster)),
      keeper_(keeper),
      nodes_(io, cluster_.node_timeout,
             [this](const auto& node, const auto& why) { on_node_lost(node, why); }),
      drivers_(io),
      roster_(io),
      lifecycle_(io, nodes_, drivers_, roster_, keeper, cluster_.expected_nodes) {
  keeper_.on_token_freed([this](ObjectId token) {
    io_.post([this, token] {
      lifecycle_.staffing().reservations().release(placement::Ticket{raw(token)});
    });
  });
  io_.accept(link::Target::control, *this);
}

void Control::on_message(LinkId link, wire::Reader message) {
  const link::ReplyTo asker{link, message.getRequest()};
  switch (message.which()) {
    case wire::Message::JOIN:
      return join(asker, message.getJoin());
    case wire::Message::HEARTBEAT:
      nodes_.on_heartbeat(link);
      return asker.done(io_);
    case wire::Message::WORKER_REPORT:
      if (const auto* node = nodes_.behind(link)) {
        lifecycle_.on_report(node->id(), message.getWorkerReport());
      }
      return;
    case wire::Message::OUTPUT:
      return relay_output(message);
    case wire::Message::OUTPUT_TAKEN:
      if (const auto* node = nodes_.find(NodeId{message.getOutputTaken().getNode()})) {
        io_.send(node->link,
                 [&](wire::Builder copy) { copy.setOutputTaken(message.getOutputTaken()); });
      }
      return;
    case wire::Message::OPEN_DRIVER:
      return open_driver(asker, wire::read(message.getOpenDriver()));
    case wire::Message::PROGRAM:
      return set_program(asker, message.getProgram());
    case wire::Message::CLOSE_DRIVER:
      return close_driver(asker);
    case wire::Message::SPAWN:
      return spawn(asker, message.getSpawn());
    case wire::Message::SUPERVISE:
      lifecycle_.supervise(message.getSupervise());
      return asker.done(io_);
    case wire::Message::WATCH:
      return roster_.watch(link, ActorId{message.getWatch()});
    case wire::Message::KILL:
      return lifecycle_.kill(ActorId{message.getKill()}, "was killed by kill()", [this, asker] {
        if (asker.request != 0) asker.done(io_);
      });
    case wire::Message::FIND:
      return find(asker, wire::read(message.getFind()));
    case wire::Message::AWAIT_NODES:
      return nodes_.await(message.getAwaitNodes(), [this, asker] { send_status(asker, false); });
    case wire::Message::WAIT_LASTS:
      long_waits_[link][asker.request] = {wire::read(message.getWaitLasts().getKey()),
                                          wire::read(message.getWaitLasts().getValue())};
      return;
    case wire::Message::WAIT_ENDED:
      long_waits_[link].erase(asker.request);
      return;
    case wire::Message::GET_CLUSTER:
      return asker.answer(io_, [&](wire::Builder answer) { write(answer.initCluster()); });
    case wire::Message::GET_STATUS:
      return send_status(asker, true);
    default:
      if (on_placement_message(asker, message) || on_group_message(asker, message)) return;
      return asker.fail(io_, {.text = "the head does not know this request; is its rlrun older?"});
  }
}

bool Control::on_placement_message(const link::ReplyTo& asker, wire::Reader message) {
  Staffing& staffing = lifecycle_.staffing();
  if (message.isReserve()) {
    const auto spec = message.getReserve();
    const auto refusal = staffing.reservations().reserve(
        placement::Ticket{spec.getId()}, DriverId{spec.getDriver()}, wire::read(spec));
    // After the decision, so that the asker's next question finds it made.
    io_.post([this, asker, refusal] { refusal ? asker.fail(io_, *refusal) : asker.done(io_); });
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

void Control::spawn(const link::ReplyTo& asker, wire::Spawn::Reader spawn) {
  const auto outcome = hiring_.hire(spawn, asker.link);
  if (const auto* refusal = std::get_if<Failure>(&outcome)) return asker.fail(io_, *refusal);
  const auto& team = std::get<std::shared_ptr<Team>>(outcome);
  if (spawn.getGrouped()) teams_.add(team);
  asker.answer(io_, [&](wire::Builder message) { message.setName(wire::text(team->name)); });
}

void Control::on_closed(LinkId link, const Failure& /*why*/) {
  nodes_.on_closed(link);
  teams_.on_closed(link);
  long_waits_.erase(link);
  for (const ActorId worker : roster_.on_closed(link)) {
    lifecycle_.kill(worker, "lost its caller", [] {});
  }
  close_driver({link});
}

void Control::join(const link::ReplyTo& asker, wire::Join::Reader join) {
  const Membership::Member& node = nodes_.join(asker.link, join);
  asker.answer(io_, [&](wire::Builder message) { write(message.initCluster()); });
  if (on_shut_down_) {
    return io_.send(asker.link, [](wire::Builder message) { message.setShutdown(); });
  }
  lifecycle_.staffing().add_node(node.offer);
}

void Control::on_node_lost(const Membership::Member& node, const std::string& why) {
  if (on_shut_down_) {
    lifecycle_.staffing().remove_node(node.id());  // A restart may still be due.
    if (nodes_.living() == 0) on_shut_down_();
    return;
  }
  const std::string& hostname = node.offer.node.hostname;
  drivers_.tell_all({"node_lost", "", hostname, fmt::format("{} is lost: {}", hostname, why)});
  keeper_.on_node_lost(node.id());
  lifecycle_.on_node_lost(node.id(), why);
}

void Control::shut_down(Action done) {
  on_shut_down_ = std::move(done);
  for (const Membership::Member& node : nodes_.all()) {
    io_.send(node.link, [](wire::Builder message) { message.setShutdown(); });
  }
  io_.after(nodes_.living() == 0 ? Duration{} : kShutdownGrace, on_shut_down_);
}

void Control::open_driver(const link::ReplyTo& asker, const std::string& machine) {
  const Membership::Member* node = nodes_.on_machine(machine);
  if (node == nullptr) {
    return asker.fail(
        io_, {.text = fmt::format("this host is not a node of cluster {}; a driver must run on one",
                                  cluster_.name)});
  }
  drivers_.open(asker.link);
  asker.answer(io_, [&](wire::Builder message) {
    auto info = message.initDriver();
    info.setId(raw(Drivers::id_of(asker.link)));
    write(info.initCluster());
    info.setNode(node->join->getNode());
    info.setDaemon(node->join->getAddress());
  });
}

void Control::set_program(const link::ReplyTo& asker, wire::Program::Reader program) {
  Drivers::Driver* driver = drivers_.find(Drivers::id_of(asker.link));
  if (driver != nullptr && !driver->program) {
    driver->program = wire::keep(program);
    keeper_.keep({ObjectId{program.getObject()}});
  }
  asker.done(io_);
}

void Control::close_driver(const link::ReplyTo& asker) {
  const DriverId id = Drivers::id_of(asker.link);
  Drivers::Driver* driver = drivers_.find(id);
  if (driver == nullptr || std::exchange(driver->ending, true)) return;
  teams_.forget(id);
  lifecycle_.end_driver(id, [this, asker, id, program = driver->program] {
    if (program) keeper_.let_go({ObjectId{program->getObject()}});
    for (const Membership::Member& node : nodes_.all()) {
      io_.send(node.link, [&](wire::Builder message) { message.setDriverEnded(raw(id)); });
    }
    drivers_.erase(id);
    asker.done(io_);
  });
}

void Control::relay_output(wire::Reader message) {
  // If the driver is gone, so will its actors be, and their daemons need no credit back.
  if (const auto* driver = drivers_.find(DriverId{message.getOutput().getDriver()})) {
    io_.send(driver->link, [&](wire::Builder copy) { copy.setOutput(message.getOutput()); });
  }
}

void Control::find(const link::ReplyTo& asker, const std::string& name) {
  const Actor* actor = roster_.find(name);
  if (actor == nullptr || actor->lessee != LinkId{}) return asker.done(io_);
  asker.answer(io_, [&](wire::Builder message) { head::write(message.initActorState(), *actor); });
}

void Control::send_status(const link::ReplyTo& asker, bool with_actors) {
  asker.answer(io_, [&](wire::Builder message) {
    auto status = message.initStatus();
    write(status.initCluster());
    nodes_.write(status);
    if (!with_actors) return;
    std::map<std::string, std::string> waiting = lifecycle_.staffing().refresh_waiting();
    for (const auto& [link, waits] : long_waits_) {
      for (const auto& [request, wait] : waits) waiting.insert(wait);
    }
    wire::write(status.initWaiting(waiting.size()), waiting);
    roster_.write(status);
  });
}

void Control::write(wire::ClusterInfo::Builder to) const {
  to.setId(raw(cluster_.id));
  to.setName(wire::text(cluster_.name));
  wire::write(to.initHead(), cluster_.head);
  to.setNodeTimeout(cluster_.node_timeout.count());
}

}  // namespace rlrun::head

#include "stand_in_node.hpp"

#include <iostream>

namespace bench {

using namespace rlrun;

StandInNode::StandInNode(link::Io& io, const Address& head)
    : lease_(io, head, *this, nullptr),
      workers_(io, head, link::Target::control, "the head"),
      store_(io, head, link::Target::directory, "the head") {
  workers_.set_patience(forever);
  workers_.introduce_as(link::daemon_client(id_));
  workers_.on_notice([this](wire::Reader message) { on_command(message); });
  store_.set_patience(forever);
  store_.introduce_as(link::store_client(id_), [this](wire::Introduction::Builder introduction) {
    write(introduction.initRecorded(held_.size()), held_);
  });
  store_.on_notice([this](wire::Reader message) { on_directory_message(message); });
}

void StandInNode::join(std::size_t slots, Action done) {
  on_joined_ = std::move(done);
  const Resources resources{.custom = {{kSlot, static_cast<double>(slots)}}};
  lease_.join(wire::build<wire::Join>([&](wire::Join::Builder join) {
                wire::write(join, {{"stand-in-" + address_.machine, resources, {}, raw(id_)}});
                wire::write(join.initAddress(), address_);
                join.setLauncher(raw(id_));
              }),
              std::chrono::seconds(30));
}

void StandInNode::on_joined(wire::Kept<wire::ClusterInfo> /*cluster*/) { ping(on_joined_); }

void StandInNode::on_end(node::Ending ending, const std::string& why) {
  if (ending != node::Ending::orderly) std::cerr << "a stand-in has ended: " << why << '\n';
}

void StandInNode::depart() {
  lease_.depart();
  lease_.leave();
}

void StandInNode::ping(const Action& done) {
  const auto one_less = [left = countdown(2, done)](wire::Reader /*answer*/) { left(); };
  workers_.ask([](wire::Builder message) { message.setGetCluster(); }, one_less);
  store_.ask([](wire::Builder message) { message.setHasEnded(1); }, one_less);
}

void StandInNode::on_command(wire::Reader message) {
  const auto report = [&](std::uint64_t actor, int incarnation, const auto& fill) {
    workers_.ask(
        [&](wire::Builder request) {
          auto body = request.initWorkerReport();
          body.setActor(actor);
          body.setIncarnation(incarnation);
          fill(body);
        },
        [](wire::Reader /*answer*/) {});
  };
  if (message.isStartWorker()) {
    const auto start = message.getStartWorker();
    report(start.getActor(), start.getIncarnation(), [](auto to) { to.initStarted().setPid(1); });
    report(start.getActor(), start.getIncarnation(),
           [&](auto to) { wire::write(to.initReady(), address_); });
  } else if (message.isStopWorker()) {
    const auto stop = message.getStopWorker();
    report(stop.getActor(), stop.getNumber(), [](auto to) { to.initExited().setHow("ended"); });
  }
}

void StandInNode::on_directory_message(wire::Reader message) {
  if (!message.isGetInventory()) return;
  store_.tell([&](wire::Builder reply) { write(reply.initInventory(own_.size()), own_); });
}

void StandInNode::announce(std::size_t objects, const Action& done) {
  const Action one_less = countdown(objects, done);
  while (own_.size() < objects) {
    const Object object = own_.emplace_back(Object{random_number() | 1U, id_});
    held_.push_back(object);
    store_.ask([&](wire::Builder message) { write(message.initAnnounce(1), {&object, 1}); },
               [one_less](wire::Reader /*answer*/) { one_less(); });
  }
}

void StandInNode::hold(const StandInNode& home, const Action& done) {
  const Action one_less = countdown(home.own_.size(), done);
  for (const Object& object : home.own_) {
    held_.push_back(object);
    store_.ask([&](wire::Builder message) { write(message.initHold(1), {&object, 1}); },
               [one_less](wire::Reader /*answer*/) { one_less(); });
  }
}

void StandInNode::write(capnp::List<wire::Object>::Builder to, std::span<const Object> objects) {
  constexpr std::size_t kSize = std::size_t{1} << 20U;
  for (unsigned index = 0; const Object& object : objects) {
    to[index].setId(object.id);
    to[index].setSize(kSize);
    to[index++].setHome(raw(object.home));
  }
}

}  // namespace bench

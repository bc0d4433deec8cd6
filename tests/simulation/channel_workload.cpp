#include "simulation/channel_workload.hpp"

#include "runtime/refs/value_wire.hpp"

namespace rlrun::simulation {

void ChannelWorkload::do_something(std::vector<refs::FuturePtr> objects) {
  if (!std::exchange(opening_, true)) {
    return driver_.ask([](wire::Builder message) { message.setAwaitNodes(0); },
                       [this](wire::Reader answer) {
                         const auto nodes = answer.getStatus().getNodes();
                         open(nodes[world_.below(nodes.size())]);
                       });
  }
  if (service_ == nullptr) return;
  world_.one_in(2) ? send(std::move(objects)) : receive(world_.up_to(1s), [](bool /*got_one*/) {});
}

void ChannelWorkload::open(wire::NodeState::Reader node) {
  service_ = &driver_.client->channels_of(NodeId{node.getNode().getId()},
                                          wire::read(node.getAddress()), "a node");
  channel_ = world_.any();
  exchange(
      [&](wire::Builder message) {
        auto spec = message.initOpenChannel();
        spec.setId(channel_);
        spec.setCapacity(2);
        spec.setDriver(raw(driver_.client->driver));
      },
      [](const refs::Outcome& /*outcome*/) {});
}

void ChannelWorkload::exchange(const link::RpcClient::Build& build,
                               const std::function<void(const refs::Outcome&)>& done) {
  InvariantChecker& checker = driver_.stage.checker;
  service_->ask(build, [this, &checker, done,
                        token = checker.on_request(driver_.process)](const refs::Outcome& outcome) {
    checker.on_done(token);
    const auto* failure = std::get_if<Failure>(&outcome);
    if (failure == nullptr || failure->kind == Failure::Kind::timeout) return done(outcome);
    require(!checker.gentle, "S4: a channel failed: {}", failure->text);
    in_doubt_ = true;
  });
}

void ChannelWorkload::send(std::vector<refs::FuturePtr> objects) {
  const Token token = ++last_;
  const refs::Value item{std::to_string(token), nullptr, std::move(objects)};
  exchange(
      [&](wire::Builder message) {
        auto send = message.initSend();
        send.setChannel(channel_);
        send.setLimit(world_.up_to(1s).count());
        refs::write(send.initItem(), item, driver_.client->ids);
      },
      [this, token, item](const refs::Outcome& outcome) {
        (std::holds_alternative<Failure>(outcome) ? not_sent_ : sent_).insert(token);
      });
}

void ChannelWorkload::receive(Duration limit, const std::function<void(bool)>& done) {
  exchange(
      [&](wire::Builder message) {
        message.initReceive().setChannel(channel_);
        message.getReceive().setLimit(limit.count());
      },
      [this, done](const refs::Outcome& outcome) {
        const auto* item = std::get_if<refs::Value>(&outcome);
        if (item != nullptr) {
          driver_.stage.checker.on_seen(driver_.process, *item);
          require(received_.insert(std::stoul(item->bytes)).second, "item {} arrives twice",
                  item->bytes);
        }
        done(item != nullptr);
      });
}

void ChannelWorkload::drain() {
  if (service_ == nullptr || !driver_.is_ready()) return;
  receive({}, [this](bool got_one) {
    if (got_one) return drain();
    for (const Token token : not_sent_) {
      require(!received_.contains(token), "item {} arrives though its sending timed out", token);
    }
    require(in_doubt_ || sent_ == received_, "a channel has lost an item");
  });
}

}  // namespace rlrun::simulation

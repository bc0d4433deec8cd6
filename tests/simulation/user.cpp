#include "simulation/user.hpp"

#include <cstring>

namespace rlrun::simulation {

namespace {

constexpr std::size_t kObjectBytes = 8;

const caller::Method& describe(Method method) {
  using enum caller::Method::Kind;
  static const std::array<caller::Method, 8> methods{{{0, 0, "add", ""},
                                                      {1, 0, "keep", ""},
                                                      {2, 0, "make", ""},
                                                      {3, 0, "relay", ""},
                                                      {4, 0, "hang", ""},
                                                      {5, 0, "poison", ""},
                                                      {6, 0, "ponder", "", "", coroutine},
                                                      {7, 0, "count", "", "", generator}}};
  return methods.at(raw(method));
}

struct Nobody final : refs::Producer {
  [[nodiscard]] std::string describe() const override { return "nobody"; }
};

}  // namespace

Arguments Arguments::of(const refs::Value& value) {
  const std::size_t space = value.bytes.find(' ');
  return {static_cast<Token>(std::stoul(value.bytes)),
          ActorId{std::stoull(value.bytes.substr(space))}};
}

User::User(Stage& given_stage, int machine, std::string name)
    : stage(given_stage),
      process(stage.world, stage.network, machine, std::move(name)),
      io(process.add_service()),
      control(io, stage.head, link::Target::control, "the head") {}

void User::join(wire::DriverInfo::Reader info, const caller::Client::Identity& identity) {
  caller::Client::Identity seeded = identity;
  seeded.seed = stage.world.any();
  client.emplace(io, control, info, seeded);
}

caller::Call User::prepare(ActorId actor, bool may_repeat, Method method, ActorId other,
                           std::vector<refs::FuturePtr> refs) {
  static Nobody nobody;
  const Token token = stage.checker.on_call(process, actor, may_repeat);
  stage.world.trace("{} makes call {}, to {} of {}", process.name(), token, describe(method).name,
                    raw(actor));
  const auto result = describe(method).new_result(nobody);
  result->on_settled([this, token, method, weak = std::weak_ptr(result)] {
    const refs::FuturePtr settled = weak.lock();
    stage.checker.on_answer(token, settled->failure(), method == Method::add);
    stage.checker.on_seen(process, settled->value());
  });
  return {.method = &describe(method),
          .arguments = {fmt::format("{} {}", token, raw(other)), nullptr, std::move(refs)},
          .result = result};
}

void User::put(const std::function<void(refs::FuturePtr)>& done) {
  const NodeId home = client->node();
  const refs::HoldPtr hold =
      client->holds.announce(client->ids.next<ObjectId>(), kObjectBytes, home);
  client->store.ask(
      [&](wire::Builder message) {
        message.initCreate().setId(raw(hold->id));
        message.getCreate().setSize(hold->size);
      },
      [=, this](wire::Reader answer) {
        if (answer.isFailure()) return done(nullptr);
        client->holds.when_recorded({hold}, [=, this] {
          if (client->node() != home) return done(nullptr);
          client->store.tell([&](wire::Builder message) { message.setSeal(raw(hold->id)); });
          client->store.tell([&](wire::Builder message) { message.setUnpin(raw(hold->id)); });
          stage.checker.on_seen(process, {.object = hold});
          done(std::make_shared<refs::Future>(refs::Value{.object = hold}));
        });
      });
}

void User::get(const refs::Value& value) {
  for (const refs::FuturePtr& ref : value.refs) get(ref->value());
  if (!value.object) return;
  const Token token = stage.checker.on_request(process);
  client->store.ask(
      [&](wire::Builder message) {
        message.initOpen().setId(raw(value.object->id));
        message.getOpen().setSize(value.object->size);
        message.getOpen().setHome(raw(value.object->home));
      },
      [this, token, hold = value.object](wire::Reader answer) {
        stage.checker.on_done(token, answer);
        if (answer.isFailure()) return;
        client->store.tell([&](wire::Builder message) { message.setUnpin(raw(hold->id)); });
      });
}

}  // namespace rlrun::simulation

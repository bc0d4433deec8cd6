#include "simulation/driver.hpp"

#include "runtime/refs/value_wire.hpp"

namespace rlrun::simulation {

Driver::Driver(Stage& given_stage, std::string name) : User(given_stage, 0, std::move(name)) {
  const ClientId id{stage.world.any() | 1U};
  control.set_patience(10s);
  control.ask(
      [&](wire::Builder message) {
        message.initOpenDriver().setClient(raw(id));
        message.getOpenDriver().setMachine(wire::text(process.address().machine));
      },
      [this, id](wire::Reader answer) {
        require(answer.isDriver(), "a driver is refused");
        join(answer.getDriver(), {id, true});
        put([this](const refs::FuturePtr& program) {
          client->holds.when_published({program->value().object}, [=, this] { publish(program); });
        });
      });
}

void Driver::publish(const refs::FuturePtr& program) {
  ask(
      [&](wire::Builder message) {
        message.initProgram().setObject(raw(program->value().object->id));
      },
      [this, program](wire::Reader /*answer*/) { ready_ = true; });
}

void Driver::ask(const link::RpcClient::Build& build, const link::RpcClient::Listener& done) {
  control.ask(build, [this, done, token = stage.checker.on_request(process)](wire::Reader answer) {
    require(!control.is_lost() || !ready_, "S4: {} has lost the head", process.name());
    stage.checker.on_done(token);
    done(answer);
  });
}

void Driver::supervise(SupervisorId id, wire::Supervise::Strategy strategy, int max_restarts,
                       SupervisorId parent) {
  ask([&](wire::Builder message) {
    auto spec = message.initSupervise();
    spec.setDriver(raw(client->driver));
    spec.setId(raw(id));
    spec.setStrategy(strategy);
    spec.setMaxRestarts(max_restarts);
    spec.setWithin(Duration(60s).count());
    spec.setBackoff(Duration(1ms).count());
    spec.setParent(raw(parent));
  });
}

void Driver::spawn(std::size_t count, bool is_gang, const refs::Value& arguments, const Fill& fill,
                   const Spawned& done) {
  const Token token = stage.checker.on_request(process);
  client->holds.when_published(refs::holds_in(arguments), [=, this] {
    stage.checker.on_done(token);
    send_spawn(count, is_gang, arguments, fill, done);
  });
}

void Driver::send_spawn(std::size_t count, bool is_gang, const refs::Value& arguments,
                        const Fill& fill, const Spawned& done) {
  std::vector<ActorId> ids(count);
  std::ranges::generate(ids, [&] { return client->ids.next<ActorId>(); });
  ask(
      [&](wire::Builder message) {
        auto spawn = message.initSpawn();
        spawn.setDriver(raw(client->driver));
        wire::write(spawn.initActors(count), ids);
        spawn.setGrouped(count > 1);
        spawn.setType("Ledger");
        spawn.setConstructor(1);
        wire::write(spawn.initRequest(), placement::Request{});
        refs::write(spawn.initArguments(), arguments, client->ids);
        fill(spawn);
        for (const ActorId id : ids) {
          stage.checker.on_spawn(id, {spawn.getRetry(), is_gang ? ids : std::vector<ActorId>{}});
        }
      },
      [ids, done, held = arguments](wire::Reader answer) {
        if (!answer.isFailure()) done(ids);
      });
}

void Driver::close() {
  ready_ = false;
  ask([](wire::Builder message) { message.setCloseDriver(); },
      [this](wire::Reader /*answer*/) { process.kill(); });
}

}  // namespace rlrun::simulation

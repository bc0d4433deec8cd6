#include "simulation/worker.hpp"

#include "base/text.hpp"
#include "runtime/refs/value_wire.hpp"

namespace rlrun::simulation {

Worker::Worker(Stage& stage, int machine, wire::Kept<wire::WorkerSpec> worker_spec, Action crash)
    : user_(stage, machine,
            fmt::format("{}@{}:{}", worker_spec->getStart().getName().cStr(),
                        worker_spec->getStart().getIncarnation(),
                        worker_spec->getStart().getActor())),
      spec_(std::move(worker_spec)),
      actor_(ActorId{spec_->getStart().getActor()}),
      crash_(std::move(crash)),
      daemon_(user_.io, wire::read(spec_->getDriver().getDaemon()), link::Target::workers,
              "the daemon") {
  const auto start = spec_->getStart();
  user_.join(spec_->getDriver(), {link::worker_client(actor_, start.getIncarnation())});
  caller::Client& client = *user_.client;
  inbox_.emplace(
      user_.io, client.holds, client.ids,
      worker::Inbox::Spec{user_.process.name(), worker::retention_for(start, client.node_timeout),
                          Duration{start.getCallLimit()}, running_, [this](const std::string& how) {
                            report([&](auto to) { to.setStuck(wire::text(how)); });
                          }});
  runner_ = &inbox_->add_runner();
  if (start.getSaves()) snapshot_writer_.emplace(client.control, *inbox_, client.ids, actor_);
  user_.io.after(stage.world.up_to(10ms), [this] { construct(); });
}

std::vector<CallId> Worker::running() const {
  return running_[0].request == 0 ? std::vector<CallId>{} : std::vector{running_[0]};
}

void Worker::construct() {
  const auto start = spec_->getStart();
  refs::Holds& holds = user_.client->holds;
  const refs::Value arguments = refs::read(start.getArguments(), holds);
  const refs::Value state =
      start.hasSnapshot() ? snapshot_writer_->restore(start.getSnapshot(), holds) : arguments;
  holds.when_recorded([this, start, arguments, state] {
    InvariantChecker& checker = user_.stage.checker;
    checker.on_seen(user_.process, arguments);
    checker.on_seen(user_.process, state);
    for (const std::string& token : split(state.bytes, ' ')) ledger_.insert(std::stoul(token));
    kept_ = state.refs;
    if (snapshot_writer_) checker.on_restore(actor_, ledger_);
    user_.io.accept(link::worker_target(actor_, start.getIncarnation()), *this);
    user_.process.listen();
    report([&](auto to) { wire::write(to.initReady(), user_.process.address()); });
  });
}

void Worker::report(const std::function<void(wire::WorkerReport::Builder)>& fill) {
  daemon_.tell([&](wire::Builder message) {
    message.initWorkerReport().setActor(raw(actor_));
    message.getWorkerReport().setIncarnation(spec_->getStart().getIncarnation());
    fill(message.getWorkerReport());
  });
}

void Worker::on_message(LinkId link, wire::Reader message) {
  inbox_->on_message(link, message);
  take_call();
  user_.client->holds.when_recorded([this] { take_call(); });
}

void Worker::take_call() {
  while (!busy_ && inbox_->has_call()) {
    const auto call = inbox_->take(*runner_);
    if (!call) continue;
    busy_ = true;
    World& world = user_.stage.world;
    user_.stage.checker.on_run(actor_, Arguments::of(call->arguments).token);
    user_.stage.checker.on_seen(user_.process, call->arguments);
    user_.io.after(world.one_in(2) ? 0ms : world.up_to(5ms), [this, call] { run(*call); });
  }
}

void Worker::run(const worker::IncomingCall& call) {
  const auto [token, other] = Arguments::of(call.arguments);
  switch (static_cast<Method>(call.method)) {
    case Method::add:
      require(ledger_.insert(token).second, "C3: call {} takes effect twice", token);
      return finish({});
    case Method::keep:
      user_.get(call.arguments);
      return finish({.refs = std::exchange(kept_, call.arguments.refs)});
    case Method::make:
      return user_.put(
          [this](const refs::FuturePtr& made) { finish(made ? made->value() : refs::Value{}); });
    case Method::relay: {
      const refs::FuturePtr relayed = user_.call(user_.submitter(other), other, false, Method::add);
      return finish(snapshot_writer_ ? refs::Value{} : refs::Value{.refs = {relayed}});
    }
    case Method::hang:
      // Some obey, late.
      if (user_.stage.world.one_in(2)) user_.io.after(1200ms, [this] { finish({}); });
      return;
    case Method::poison:
      return crash_();
  }
}

void Worker::finish(refs::Value result) {
  const Action next = [this] {
    busy_ = false;
    take_call();
  };
  inbox_->finish(*runner_);
  if (snapshot_writer_) {
    return snapshot_writer_->commit(
        *runner_, result, {fmt::format("{}", fmt::join(ledger_, " ")), nullptr, kept_}, next);
  }
  inbox_->answer(*runner_, std::move(result));
  next();
}

}  // namespace rlrun::simulation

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
      user_.io, client.directory, client.holds, client.ids,
      worker::Inbox::Spec{user_.process.name(), worker::retention_for(start, client.node_timeout),
                          Duration{start.getCallLimit()},
                          static_cast<std::size_t>(start.getMaxOpenCalls()),
                          [this](const std::string& how) {
                            report([&](auto to) { to.setStuck(wire::text(how)); });
                          }});
  host_.emplace(user_, actor_, *inbox_, timers_, run_queue_,
                [this] { user_.io.post([this] { work(); }); });
  if (start.getSaves())
    snapshot_writer_.emplace(client.control, client.holds, *inbox_, client.ids, actor_);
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
      start.hasSnapshot() ? snapshot_writer_->restore(start.getSnapshot()) : arguments;
  holds.when_recorded(holds.all(), [this, start, arguments, state] {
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
  work();
  refs::Holds& holds = user_.client->holds;
  for (const refs::HoldPtr& hold : holds.all()) holds.when_recorded({hold}, [this] { work(); });
}

void Worker::work() {
  while (!busy_ && (inbox_->has_call() || run_queue_.has_work())) {
    const bool resumes =
        run_queue_.has_work() && (!inbox_->has_call() || user_.stage.world.one_in(2));
    resumes ? resume_coroutine() : take_call();
  }
}

void Worker::take_call() {
  const auto call = inbox_->take(running_[0]);
  if (!call) return;
  World& world = user_.stage.world;
  const Token token = Arguments::of(call->arguments).token;
  user_.stage.checker.on_run(actor_, token);
  user_.stage.checker.on_seen(user_.process, call->arguments);
  if (call->method >= raw(Method::ponder)) {
    auto made = std::make_unique<Coroutine>(*host_, *call);
    Coroutine& coroutine = *made;
    coroutines_[&coroutine] = {std::move(made), token};
    coroutine.handle().resume();
    return end_turn(coroutine);
  }
  busy_ = true;
  plain_call_ = call->open;
  plain_token_ = token;
  user_.io.after(world.one_in(2) ? 0ms : world.up_to(5ms), [this, call] { run(*call); });
}

void Worker::resume_coroutine() {
  auto& coroutine = static_cast<Coroutine&>(run_queue_.take());
  std::vector<coroutines::Continuation> turn;
  coroutine.begin_turn(turn);
  inbox_->resume(coroutine.call(), running_[0]);
  for (const coroutines::Continuation& next : turn) next.handle.resume();
  end_turn(coroutine);
}

void Worker::end_turn(Coroutine& coroutine) {
  if (!coroutine.handle().done()) {
    inbox_->suspend(coroutine.call());
    return coroutine.end_turn();
  }
  const auto ended = coroutines_.extract(&coroutine);
  user_.stage.checker.on_leave(actor_, ended.mapped().second);
  inbox_->finish(coroutine.call());
  inbox_->answer(coroutine.call(), coroutine.outcome());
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
    default:
      return crash_();
  }
}

void Worker::finish(refs::Value result) {
  const Action next = [this] {
    busy_ = false;
    work();
  };
  user_.stage.checker.on_leave(actor_, plain_token_);
  inbox_->finish(*plain_call_);
  if (snapshot_writer_) {
    return snapshot_writer_->commit(
        *plain_call_, result, {fmt::format("{}", fmt::join(ledger_, " ")), nullptr, kept_}, next);
  }
  if (inbox_->log_unsent(*plain_call_, result, unsent_) == LinkId{}) unsent_.clear();
  inbox_->answer(*plain_call_, std::move(result));
  next();
}

}  // namespace rlrun::simulation

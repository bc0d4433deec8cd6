#include "runtime/node/workers/workers.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace rlrun::node {
namespace {

constexpr std::size_t kMaxUntakenBytes = std::size_t{256} << 10U;

}  // namespace

Workers::Workers(link::Io& io, Processes& processes, Spec spec)
    : io_(io),
      processes_(processes),
      spec_(std::move(spec)),
      head_(io, spec_.head, link::Target::control, "the head") {
  // Never time out on the connection to the head. The node treats the head as unreachable only when
  // the head has not acknowledged its heartbeats in time.
  head_.set_patience(forever);
  head_.introduce_as(link::daemon_client(NodeId{spec_.node->getNode().getId()}));
  head_.on_notice([this](wire::Reader message) { on_head_message(message); });
  io_.accept(link::Target::workers, *this);
}

void Workers::on_joined(wire::Kept<wire::ClusterInfo> cluster) {
  cluster_ = std::move(cluster);
  head_.open();
}

void Workers::on_head_message(wire::Reader message) {
  if (on_all_gone_) return;
  if (message.isStartWorker()) {
    start(message.getStartWorker());
  } else if (message.isStopWorker()) {
    stop(ActorId{message.getStopWorker().getActor()}, message.getStopWorker().getNumber());
  } else if (message.isLiveDrivers()) {
    const auto list = message.getLiveDrivers();
    const HasEnded has_ended = [live = wire::read_ids<DriverId>(list.getIds()),
                                last = DriverId{list.getLast()}](DriverId driver) {
      return driver <= last && !std::ranges::binary_search(live, driver);
    };
    processes_.forget_drivers(has_ended);
    spec_.on_drivers_ended(has_ended);
  } else if (message.isOutputTaken()) {
    const ActorId actor{message.getOutputTaken().getActor()};
    if (const auto found = workers_.find(actor); found != workers_.end()) {
      on_taken(actor, found->second, message.getOutputTaken().getBytes());
    } else if (actor == ActorId{}) {
      for (auto& [any, worker] : workers_) on_taken(any, worker, worker.untaken);
    }
  }
}

void Workers::start(wire::StartWorker::Reader start) {
  const ActorId actor{start.getActor()};
  if (workers_.contains(actor) ||
      exited_.contains(link::worker_client(actor, start.getIncarnation()))) {
    return;
  }
  workers_[actor] = {wire::read(start.getName()), DriverId{start.getDriver()},
                     start.getIncarnation(), Duration{start.getService().getStopGrace()}};
  processes_.start(wire::build<wire::WorkerSpec>([&](wire::WorkerSpec::Builder worker_spec) {
                     worker_spec.setStart(start);
                     worker_spec.setKey(wire::data(spec_.key));
                     auto driver = worker_spec.initDriver();
                     driver.setId(start.getDriver());
                     driver.setCluster(*cluster_);
                     driver.setNode(spec_.node->getNode());
                     driver.setDaemon(spec_.node->getAddress());
                   }),
                   *this);
  if (start.getCallLimit() > 0) {
    watch_limit(actor, start.getIncarnation(), LimitWatch(Duration{start.getCallLimit()}));
  }
}

void Workers::watch_limit(ActorId actor, int incarnation, LimitWatch watch) {
  const auto found = workers_.find(actor);
  if (found == workers_.end() || found->second.incarnation != incarnation) return;
  Worker& worker = found->second;
  if (worker.overdue) return;
  const Observation seen = processes_.observe(actor).value_or(Observation{});
  worker.overdue = watch.observe(seen, io_.now());
  if (!worker.overdue) {
    return io_.after(watch.interval(), [=, this] { watch_limit(actor, incarnation, watch); });
  }
  worker.own_account =
      fmt::format("was killed: it {} for longer than its call_limit of {:g} s",
                  seen.is_stopped ? "was stopped" : "hung", in_seconds(watch.limit()));
  processes_.kill(actor);
}

void Workers::stop(ActorId actor, int incarnation) {
  if (exited_.contains(link::worker_client(actor, incarnation))) return;
  if (const auto found = workers_.find(actor); found != workers_.end()) {
    if (found->second.stop_grace == Duration::zero()) return processes_.kill(actor);
    io_.after(found->second.stop_grace, [this, actor, incarnation] {
      const auto same = workers_.find(actor);
      if (same != workers_.end() && same->second.incarnation == incarnation) processes_.kill(actor);
    });
    return processes_.ask_to_end(actor);
  }
  // The worker to stop is unknown, so its start command was lost when the link to the head broke.
  // The head still expects an exit report.
  workers_[actor].incarnation = incarnation;
  on_exit(actor, "was stopped before it started", {});
}

void Workers::report(ActorId actor, const Worker& worker,
                     const std::function<void(wire::WorkerReport::Builder)>& fill, Action heard) {
  head_.ask(
      [&](wire::Builder message) {
        auto body = message.initWorkerReport();
        body.setActor(raw(actor));
        body.setIncarnation(worker.incarnation);
        fill(body);
      },
      [heard = std::move(heard)](wire::Reader /*answer*/) { heard(); });
}

void Workers::kill_all(Action done) {
  on_all_gone_ = std::move(done);
  for (const auto& [actor, worker] : workers_) processes_.kill(actor);
  if (workers_.empty()) on_all_gone_();
}

void Workers::on_message(LinkId link, wire::Reader message) {
  if (!message.isWorkerReport()) return;
  const auto said = message.getWorkerReport();
  const ActorId actor{said.getActor()};
  const auto found = workers_.find(actor);
  if (found == workers_.end() || found->second.incarnation != said.getIncarnation()) return;
  Worker& worker = found->second;
  if (said.isReady()) {
    return report(actor, worker, [&](auto to) {
      to.setReady(said.getReady());
      to.setEndpoint(said.getEndpoint());
    });
  }
  if (said.isFinished()) return report(actor, worker, [](auto to) { to.setFinished(); });
  if (said.isStuck()) {
    worker.own_account = wire::read(said.getStuck());
    worker.overdue.emplace();
    return processes_.kill(actor);
  }
  if (said.isFailing()) worker.own_account = wire::read(said.getFailing());
  processes_.drain_output(actor);
  link::ReplyTo{link, message.getRequest()}.answer(io_, [&](wire::Builder reply) {
    reply.setLastLines(wire::text(worker.output.at(raw(Stream::err)).last()));
  });
}

void Workers::on_started(ActorId actor, int pid, std::uint16_t port) {
  report(actor, workers_.at(actor), [&](wire::WorkerReport::Builder to) {
    to.initStarted().setPid(pid);
    to.getStarted().setPort(port);
  });
}

void Workers::on_output(ActorId actor, Stream stream, std::string_view bytes) {
  Worker& worker = workers_.at(actor);
  forward(actor, worker, stream, worker.output.at(raw(stream)).add(bytes));
  if (worker.untaken >= kMaxUntakenBytes) processes_.hold_output(actor, true);
}

void Workers::forward(ActorId actor, Worker& worker, Stream stream, const std::string& lines) {
  if (lines.empty()) return;
  worker.untaken += lines.size();
  head_.tell([&](wire::Builder message) {
    auto output = message.initOutput();
    output.setActor(raw(actor));
    output.setDriver(raw(worker.driver));
    output.setNode(spec_.node->getNode().getId());
    output.setName(wire::text(worker.name));
    output.setIsStderr(stream == Stream::err);
    output.setLines(wire::data(lines));
  });
}

void Workers::on_taken(ActorId actor, Worker& worker, std::size_t bytes) {
  // Reduce the count of unacknowledged output bytes, but not below zero: the driver may be
  // acknowledging output that the actor wrote before it restarted.
  worker.untaken -= std::min(bytes, worker.untaken);
  if (worker.untaken < kMaxUntakenBytes) processes_.hold_output(actor, false);
}

void Workers::on_exit(ActorId actor, const std::string& how, const Remains& remains) {
  const auto entry = workers_.extract(actor);
  Worker& worker = entry.mapped();
  for (const Stream stream : {Stream::out, Stream::err}) {
    forward(actor, worker, stream, worker.output.at(raw(stream)).finish());
  }
  if (on_all_gone_) return workers_.empty() ? on_all_gone_() : void();
  const ClientId client = link::worker_client(actor, worker.incarnation);
  exited_.insert(client);
  report(
      actor, worker,
      [&](wire::WorkerReport::Builder to) {
        auto exited = to.initExited();
        exited.setHow(wire::text(worker.own_account.empty() ? how : worker.own_account));
        exited.setLastLines(wire::text(worker.output.at(raw(Stream::err)).last()));
        // If the worker was killed because a call exceeded its time limit, report only the overdue
        // calls as the cause, and not the others that were running.
        const std::vector<CallId> blamed = worker.overdue.value_or(remains.running);
        wire::write(exited.initRunning(blamed.size()), blamed);
        exited.setOverdue(worker.overdue.has_value());
        exited.setUnsentAnswers(wire::data(remains.unsent_answers));
      },
      [this, client] { exited_.erase(client); });
}

}  // namespace rlrun::node

#include "runtime/node/workers.hpp"

#include <algorithm>

namespace rlrun::node {
namespace {

constexpr std::size_t kMaxUntakenBytes = std::size_t{256} << 10U;

}  // namespace

Workers::Workers(link::Io& io, Processes& processes, wire::Kept<wire::Join> node, std::string key)
    : io_(io), processes_(processes), node_(std::move(node)), key_(std::move(key)) {
  io_.accept(link::Target::workers, *this);
}

void Workers::on_joined(LinkId head, wire::Kept<wire::ClusterInfo> cluster) {
  head_ = head;
  cluster_ = std::move(cluster);
}

void Workers::on_head_message(wire::Reader message) {
  if (message.isStartWorker() && !on_all_gone_) start(message.getStartWorker());
  if (message.isKill()) processes_.kill(ActorId{message.getKill()});
  if (message.isDriverEnded()) processes_.on_driver_ended(DriverId{message.getDriverEnded()});
  if (message.isOutputTaken()) {
    on_taken(ActorId{message.getOutputTaken().getActor()}, message.getOutputTaken().getBytes());
  }
}

void Workers::start(wire::StartWorker::Reader start) {
  workers_[ActorId{start.getActor()}] = {wire::read(start.getName()), DriverId{start.getDriver()}};
  wire::FrameBuilder frame;
  auto brief = frame.root<wire::WorkerBrief>();
  brief.setStart(start);
  brief.setKey(wire::data(key_));
  auto driver = brief.initDriver();
  driver.setId(start.getDriver());
  driver.setCluster(*cluster_);
  driver.setNode(node_->getNode());
  driver.setDaemon(node_->getAddress());
  processes_.start(wire::keep(brief.asReader()), *this);
}

void Workers::kill_all(Action done) {
  on_all_gone_ = std::move(done);
  for (const auto& [actor, worker] : workers_) processes_.kill(actor);
  if (workers_.empty()) on_all_gone_();
}

void Workers::on_message(LinkId link, wire::Reader message) {
  if (!message.isWorkerReport()) return;
  const auto report = message.getWorkerReport();
  const auto worker = workers_.find(ActorId{report.getActor()});
  if (worker != workers_.end()) {
    if (report.isFailing()) worker->second.own_account = wire::read(report.getFailing());
    if (report.isReady()) {
      io_.send(head_, [&](wire::Builder copy) { copy.setWorkerReport(report); });
    }
  }
  link::ReplyTo{link, message.getRequest()}.done(io_);
}

void Workers::on_started(ActorId actor, int pid, std::uint16_t port) {
  io_.send(head_, [&](wire::Builder message) {
    auto report = message.initWorkerReport();
    report.setActor(raw(actor));
    report.setStarted(pid);
    report.setPort(port);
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
  io_.send(head_, [&](wire::Builder message) {
    auto output = message.initOutput();
    output.setActor(raw(actor));
    output.setDriver(raw(worker.driver));
    output.setNode(node_->getNode().getId());
    output.setName(wire::text(worker.name));
    output.setIsStderr(stream == Stream::err);
    output.setLines(wire::data(lines));
  });
}

void Workers::on_taken(ActorId actor, std::size_t bytes) {
  const auto found = workers_.find(actor);
  if (found == workers_.end()) return;
  // Some of the bytes may be an earlier incarnation's.
  found->second.untaken -= std::min(bytes, found->second.untaken);
  if (found->second.untaken < kMaxUntakenBytes) processes_.hold_output(actor, false);
}

void Workers::on_exit(ActorId actor, const std::string& how) {
  const auto entry = workers_.extract(actor);
  Worker& worker = entry.mapped();
  for (const Stream stream : {Stream::out, Stream::err}) {
    forward(actor, worker, stream, worker.output.at(raw(stream)).finish());
  }
  if (on_all_gone_) return workers_.empty() ? on_all_gone_() : void();
  io_.send(head_, [&](wire::Builder message) {
    auto report = message.initWorkerReport();
    report.setActor(raw(actor));
    auto exited = report.initExited();
    exited.setHow(wire::text(worker.own_account.empty() ? how : worker.own_account));
    exited.setLastLines(wire::text(worker.output.at(raw(Stream::err)).last()));
  });
}

}  // namespace rlrun::node

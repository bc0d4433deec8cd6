#include "actors/process.hpp"

#include <fmt/format.h>

#include <atomic>

#include "base/log.hpp"

namespace rlrun::detail {
namespace {

std::atomic<Process*> current = nullptr;

}  // namespace

Process::Process(std::unique_ptr<discovery::HeadClient> client, wire::DriverInfo::Reader info,
                 const Role& given_role)
    : head(std::move(client)),
      loop(head->loop),
      role(given_role),
      self{role.rank, role.incarnation, wire::read(info.getNode())},
      driver(DriverId{info.getId()}),
      daemon(wire::read(info.getDaemon())),
      node_timeout(info.getCluster().getNodeTimeout()),
      control(head->control),
      directory(loop.network(), wire::read(info.getCluster().getHead()), link::Target::directory,
                head->description),
      store(loop.network(), daemon, link::Target::store,
            "the object store of " + self.node.hostname),
      holds(loop.network(), directory, NodeId{self.node.id}),
      // Twice the timeout, so that the head's word on a silent node comes first.
      caller({loop.network(), control, holds, ids, driver, 2 * node_timeout, role.depth}) {
  loop.network().set_cluster(ClusterId{info.getCluster().getId()});
  control.on_notice([this](wire::Reader message) {
    if (message.isActorState()) return caller.on_state(message.getActorState());
    if (message.isGroupState()) return caller.on_resize(message.getGroupState());
    if (on_notice) on_notice(message);
  });
  control.on_lost([this](const Failure& why) { caller.on_head_lost(why); });
}

Process& Process::start(std::unique_ptr<discovery::HeadClient> head, wire::DriverInfo::Reader info,
                        const Role& role) {
  auto* process = new Process(std::move(head), info, role);
  current = process;
  process->loop.start_io_thread();
  return *process;
}

bool Process::has_started() { return current != nullptr; }

Process& Process::get() {
  Process* process = current.load(std::memory_order_acquire);
  if (process == nullptr) throw Error("call rlrun::init(argc, argv) before anything else of rlrun");
  return *process;
}

wire::Kept<wire::Message> Process::ask(link::Requester& service,
                                       const link::Requester::Build& build) {
  const auto answer = std::make_shared<wire::Kept<wire::Message>>();
  link::Lock lock = loop.lock();
  service.ask(build, [answer](wire::Reader message) { *answer = wire::keep(message); });
  wait(
      lock, kNever, [&] { return *answer != nullptr; },
      [&] { return "an answer from " + service.peer(); });
  if ((*answer)->isFailure()) wire::read((*answer)->getFailure()).raise();
  return *answer;
}

Process::Loan::Loan(Process& process) : process_(process) {
  if (process_.loans_++ == 0) {
    process_.control.tell(
        [&](wire::Builder message) { message.setLend(raw(process_.role.actor)); });
  }
}

Process::Loan::~Loan() {
  if (--process_.loans_ == 0) {
    process_.control.tell(
        [&](wire::Builder message) { message.setReclaim(raw(process_.role.actor)); });
  }
}

void Process::prepare_workers() {
  if (prepare_workers_) std::call_once(workers_prepared_, prepare_workers_);
}

Process::LongWait::LongWait(Process& process, const std::string& what)
    : process_(process), number_(++process.long_waits_) {
  process_.control.tell([&](wire::Builder message) {
    message.setRequest(number_);
    message.initWaitLasts().setKey(wire::text(process_.role.name));
    message.getWaitLasts().setValue(wire::text("waits for " + what));
  });
  // A loop whose every step is slow says so once.
  if (std::exchange(process_.last_long_wait_, what) == what) return;
  report(fmt::format("waiting for {}, {} s so far", what, kLongWait.count()));
}

Process::LongWait::~LongWait() {
  process_.control.tell([&](wire::Builder message) {
    message.setRequest(number_);
    message.setWaitEnded();
  });
}

}  // namespace rlrun::detail

#include "actors/core/process.hpp"

#include <fmt/format.h>
#include <pthread.h>

#include <algorithm>
#include <atomic>

#include "base/log.hpp"
#include "base/process/child.hpp"
#include "runtime/discovery/attachment.hpp"
#include "runtime/refs/value_wire.hpp"

namespace rlrun::detail {
namespace {

std::atomic<Process*> current = nullptr;

}  // namespace

Process::Process(std::unique_ptr<discovery::HeadClient> client, wire::DriverInfo::Reader info,
                 const Role& given_role)
    : Client(client->loop.network(), client->control, info,
             {given_role.client, given_role.actor == ActorId{}, given_role.depth, random_number(),
              link::machine_id()}),
      head(std::move(client)),
      loop(head->loop),
      role(given_role),
      selves_{Self{role.rank, role.incarnation, wire::read(info.getNode())}} {
  loop.network().set_cluster(ClusterId{info.getCluster().getId()});
  on_restate = [this] {
    if (role.depth > 0) tell_of_loan();
    for (const auto& [number, what] : long_waits_) tell_of_long_wait(number);
  };
  on_new_daemon = [this] {
    selves_.emplace_back(self()).node.id = raw(node());
    self_ = &selves_.back();
  };
}

Process& Process::start(std::unique_ptr<discovery::HeadClient> head, wire::DriverInfo::Reader info,
                        const Role& role) {
  auto* process = new Process(std::move(head), info, role);
  if (Process* const earlier = current.exchange(process)) {
    earlier->loop.retire();
  } else {
    pthread_atfork([] { get().loop.before_fork(); }, [] { get().loop.after_fork(false); },
                   [] { get().loop.after_fork(true); });
  }
  discount_pauses(process->node_timeout);
  process->loop.start_io_thread();
  return *process;
}

Process& Process::open(const discovery::Contact& cluster, Purpose purpose) {
  auto head = std::make_unique<discovery::HeadClient>(cluster);
  const ClientId client{random_number() | 1U};
  const auto attachment = discovery::Attachment::of_this_process();
  head->control.set_patience(discovery::HeadClient::kAnswerLimit);
  const auto answer = head->ask([&](wire::Builder message) {
    auto about = message.initOpenDriver();
    about.setClient(raw(client));
    about.setMachine(wire::text(link::machine_id()));
    about.setHostname(wire::text(host_name()));
    about.setPid(getpid());
    about.setProgram(wire::text(own_executable().filename()));
    about.setAttachment(attachment.id);
    wire::write(about.initFiles(), attachment.files);
    about.setIsClientOnly(purpose == Purpose::client_only);
  });
  return start(std::move(head), answer->getDriver(), {fmt::format("driver {}", getpid()), client});
}

void Process::close() {
  try {
    head->ask([](wire::Builder message) { message.setCloseDriver(); },
              discovery::HeadClient::kAnswerLimit + longest_stop_grace);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
    // Ignore the error: if the head is gone, this driver's actors have already ended with it.
  }
  const link::Lock lock = loop.lock();
  has_closed = true;
  caller.on_head_lost({.text = "the session has ended"});
  control.on_lost(nullptr);
  control.close();
  directory.close();
  holds.give_up();
  loop.notify();
}

bool Process::has_started() { return current != nullptr; }

Process& Process::get() {
  Process* process = current.load(std::memory_order_acquire);
  if (process == nullptr)
    throw Error(
        "call rlrun::init(argc, argv), or rlrun.init() in Python, before anything else of rlrun");
  return *process;
}

wire::Kept<wire::Message> Process::ask(link::RpcClient& service,
                                       const link::RpcClient::Build& build) {
  const auto answer = std::make_shared<wire::Kept<wire::Message>>();
  link::Lock lock = loop.lock();
  service.ask(build, [answer](wire::Reader message) { *answer = wire::keep(message); });
  wait(
      lock, kNever, [&] { return *answer != nullptr; },
      [&] { return "an answer from " + service.peer(); });
  if ((*answer)->isFailure()) wire::read((*answer)->getFailure()).raise();
  return *answer;
}

void Process::await_recorded(link::Lock& lock, const refs::HoldList& objects) {
  const auto recorded = std::make_shared<bool>(false);
  holds.when_recorded(objects, [recorded] { *recorded = true; });
  wait(lock, kNever, [&] { return *recorded; }, [&] { return "an answer from " + holds.peer(); });
}

void Process::publish(const refs::Value& value) {
  const auto published = std::make_shared<bool>(false);
  link::Lock lock = loop.lock();
  holds.when_published(refs::holds_in(value), [published] { *published = true; });
  wait(
      lock, kNever, [&] { return *published; },
      [&] { return "an answer from " + directory.peer(); });
}

bool Process::await_new_store(link::Lock& lock, NodeId old, TimePoint deadline) {
  if (role.actor != ActorId{} || (node() == old && !store.is_lost())) return false;
  loop.block(lock, std::min(deadline, steady_now() + kLongWait),
             [&] { return node() != old || control.is_lost(); });
  return node() != old;
}

Process::Loan::Loan(Process& process) : process_(process) {
  if (process_.loans_++ == 0) process_.tell_of_loan();
}

Process::Loan::~Loan() {
  if (--process_.loans_ == 0) process_.tell_of_loan();
}

void Process::tell_of_loan() {
  control.tell([&](wire::Builder message) {
    loans_ > 0 ? message.setLend(raw(role.actor)) : message.setReclaim(raw(role.actor));
  });
}

void Process::work_for(CallId call, link::Lock& lock, const Action& work) const {
  const auto slot = std::ranges::find(blocking_work_slots, CallId{});
  const bool has_slot = slot != blocking_work_slots.end() && call != CallId{};
  if (has_slot) *slot = call;
  lock.unlock();
  work();
  lock.lock();
  if (has_slot) *slot = {};
}

void Process::prepare_workers() {
  if (prepare_workers_) std::call_once(workers_prepared_, prepare_workers_);
}

void Process::tell_of_long_wait(std::uint64_t number) {
  control.tell([&](wire::Builder message) {
    message.setRequest(number);
    message.initWaitLasts().setKey(wire::text(role.name));
    message.getWaitLasts().setValue(wire::text("waits for " + long_waits_.at(number)));
  });
}

Process::LongWait::LongWait(Process& process, const std::string& what)
    : process_(process), number_(++process.last_long_wait_number_) {
  process_.long_waits_[number_] = what;
  process_.tell_of_long_wait(number_);
  // Do not print the same message twice in a row, or a loop of slow waits would print it in every
  // iteration.
  if (std::exchange(process_.last_long_wait_, what) == what) return;
  report(fmt::format("waiting for {}, {} s so far", what, kLongWait.count()));
}

Process::LongWait::~LongWait() {
  process_.long_waits_.erase(number_);
  process_.control.tell([&](wire::Builder message) {
    message.setRequest(number_);
    message.setWaitEnded();
  });
}

}  // namespace rlrun::detail

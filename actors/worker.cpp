#include "actors/worker.hpp"

#include <fmt/format.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <filesystem>

#include "actors/access.hpp"
#include "actors/process.hpp"
#include "actors/registry.hpp"
#include "base/child.hpp"
#include "base/files.hpp"
#include "base/signals.hpp"
#include "base/text.hpp"
#include "runtime/refs/travel.hpp"
#include "runtime/worker/inbox.hpp"

namespace rlrun::detail {
namespace {

/// A call that took this long may have been waiting for someone who meanwhile cancelled the next.
constexpr std::chrono::microseconds kLongCall{100};

thread_local const worker::Runner* this_runner = nullptr;

/// Of the exception that is being handled.
std::string exception_text() {
  constexpr std::size_t kMaxBytes = std::size_t{64} << 10U;
  try {
    throw;
  } catch (const std::exception& error) {
    return std::string(std::string_view(error.what()).substr(0, kMaxBytes));
  } catch (...) {
    return "something that is not a std::exception";
  }
}

/// Of the exception that is being handled, which rlrun threw around a call.
Failure::Kind exception_kind() {
  try {
    throw;
  } catch (const ObjectLost&) {
    return Failure::Kind::object_lost;
  } catch (const StoreFull&) {
    return Failure::Kind::store_full;
  } catch (const Unreachable&) {
    return Failure::Kind::unreachable;
  } catch (...) {
    return Failure::Kind::remote;
  }
}

class Worker {
 public:
  explicit Worker(Process& process)
      : process_(process),
        title_(fmt::format("{} on {}", process.role.name, process.self.node.hostname)),
        daemon_(process.loop.network(), process.daemon, link::Target::workers, "the daemon"),
        inbox_(process.loop.network(), process.holds, process.ids) {
    // No one else would end this process, or those that it started.
    daemon_.on_lost([](const Failure& /*why*/) { ::kill(0, SIGKILL); });
    report([](wire::WorkerReport::Builder to) { to.setStarted(getpid()); });
  }

  void construct(wire::StartWorker::Reader start) {
    if (start.getConstructor() == 0) return;
    try {
      const Callable* constructor = constructor_by_id(start.getConstructor());
      if (constructor == nullptr) {
        throw Error("the program does not have it; was it loaded after main began?");
      }
      const refs::Value arguments = adopt(start.getArguments());
      Invocation call{nullptr, Access::reader_of(arguments, kNever)};
      constructor->invoker(call);
      object_ = call.object;
      type_ = constructor->type;
    } catch (...) {
      const std::string why = "failed in its constructor: " + exception_text();
      std::fflush(nullptr);
      report([&](wire::WorkerReport::Builder to) { to.setFailing(wire::text(why)); });
      _exit(1);
    }
  }

  [[noreturn]] void serve(int concurrency) {
    std::generate_n(std::back_inserter(threads_), concurrency - 1,
                    [&] { return start_thread("rlrun-call", [this] { run_calls(); }); });
    link::Listeners listeners = link::open_listeners(process_.daemon.host);
    const Address address = listeners.address;
    link::Network& network = process_.loop.network();
    link::Lock lock = process_.loop.lock();
    network.accept(link::worker_target(process_.role.actor, process_.role.incarnation), inbox_);
    network.listen(std::move(listeners));
    lock.unlock();
    report([&](wire::WorkerReport::Builder to) { wire::write(to.initReady(), address); });

    run_calls();
  }

 private:
  [[noreturn]] void run_calls() {
    link::Lock lock = process_.loop.lock();
    worker::Runner& runner = inbox_.add_runner();
    this_runner = &runner;
    for (;;) {
      process_.loop.wait(lock, kNever, [&] { return inbox_.has_call(); });
      const TimePoint start = steady_now();
      if (const auto call = inbox_.take(runner)) handle(lock, *call);
      // If the next call kills this process, the caller must not take this one for the cause.
      process_.loop.network().flush();
      if (inbox_.has_call() && steady_now() - start > kLongCall) {
        process_.loop.wait(lock, start, [] { return false; });
      }
    }
  }
  template <class Fill>
  void report(const Fill& fill) {
    process_.ask(daemon_, [&](wire::Builder message) {
      auto body = message.initWorkerReport();
      body.setActor(raw(process_.role.actor));
      fill(body);
    });
  }

  refs::Value adopt(wire::Value::Reader from) {
    link::Lock lock = process_.loop.lock();
    refs::Value value = refs::read(from, process_.holds);
    bool recorded = false;
    process_.holds.when_recorded([&] { recorded = true; });
    process_.loop.wait(lock, kNever, [&] { return recorded; });
    return value;
  }

  void handle(link::Lock& lock, const worker::IncomingCall& call) {
    link::Network& network = process_.loop.network();
    const Callable* method = method_by_id(type_, call.method);
    if (method == nullptr) {
      return call.caller.fail(network,
                              {.text = title_ + " has no such method; is it of another class?"});
    }
    if (method->method.signature_hash != call.signature_hash) {
      return call.caller.answer(network, [&](wire::Builder message) {
        message.setOtherSignature(wire::text(method->method.signature));
      });
    }
    if (process_.role.depth > 0) process_.self.incarnation = call.attempt;
    lock.unlock();
    auto outcome = run(*method, call.arguments);
    lock.lock();
    if (const auto* failure = std::get_if<Failure>(&outcome)) {
      return call.caller.fail(network, *failure);
    }
    inbox_.answer(call.caller, std::get<refs::Value>(std::move(outcome)));
  }

  std::variant<refs::Value, Failure> run(const Callable& method, const refs::Value& arguments) {
    std::optional<Invocation> call;
    try {
      call.emplace(Invocation{object_, Access::reader_of(arguments, kNever)});
      method.invoker(*call);
      return Access::value_of(std::move(call->result));
    } catch (...) {
      const auto stage = call ? call->stage : Invocation::Stage::reading;
      if (stage == Invocation::Stage::running) {
        return Failure{Failure::Kind::remote, fmt::format("{} in {} threw: {}", method.method.name,
                                                          title_, exception_text())};
      }
      return Failure{exception_kind(),
                     fmt::format("{} in {} could not {}: {}", method.method.name, title_,
                                 stage == Invocation::Stage::reading ? "read its arguments"
                                                                     : "pass on its result",
                                 exception_text())};
    }
  }

  Process& process_;
  std::string title_;
  link::Requester daemon_;
  worker::Inbox inbox_;
  void* object_ = nullptr;
  std::type_index type_ = typeid(void);
  std::vector<std::jthread> threads_;
};

wire::Kept<wire::WorkerBrief> read_brief(const Fd& file) {
  const std::string bytes =
      read_file(fmt::format("/proc/self/fd/{}", file.get()), wire::kMaxFrameBytes);
  return wire::keep(wire::FrameReader(bytes_of(bytes)).root<wire::WorkerBrief>());
}

}  // namespace

void run_worker(Fd brief_file) {
  const auto brief = read_brief(brief_file);
  brief_file.reset();
  const auto start = brief->getStart();
  const auto cluster = brief->getDriver().getCluster();
  outlive_job_signals();
  std::setvbuf(stdout, nullptr, _IOLBF, BUFSIZ);
  prctl(PR_SET_NAME, start.getName().cStr());

  const discovery::Contact head{
      wire::read(cluster.getHead()),
      {std::string(wire::view(brief->getKey())), ClusterId{cluster.getId()}},
      "cluster " + wire::read(cluster.getName())};
  Process& process =
      Process::start(std::make_unique<discovery::HeadClient>(head), brief->getDriver(),
                     {wire::read(start.getName()), ActorId{start.getActor()}, start.getRank(),
                      start.getIncarnation(), start.getDepth()});
  // Never destroyed: its threads would not end, even if this one fails.
  auto* worker = new Worker(process);
  worker->construct(start);
  worker->serve(start.getConcurrency());
}

}  // namespace rlrun::detail

bool rlrun::cancelled() { return detail::this_runner != nullptr && detail::this_runner->cancelled; }

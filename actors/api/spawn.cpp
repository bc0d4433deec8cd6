#include "actors/api/spawn.hpp"

#include <fmt/format.h>

#include "actors/core/access.hpp"
#include "actors/core/handles.hpp"
#include "actors/core/registry.hpp"
#include "base/text.hpp"
#include "runtime/refs/value_wire.hpp"

namespace rlrun::detail {
namespace {

constexpr int kMaxConcurrency = 4096;
constexpr int kMaxOpenCalls = 1'000'000;
constexpr std::size_t kMaxNameBytes = 200;

void check_name(const std::string& name) {
  if (name.size() > kMaxNameBytes) {
    throw Error(fmt::format("an actor's name is longer than the limit of {} bytes", kMaxNameBytes));
  }
  if (printable(name) != name || name.find_first_of("\t\n") != std::string::npos) {
    throw Error(fmt::format("the actor's name '{}' has a control character or is not UTF-8",
                            printable(name)));
  }
}

void check_snapshot(const Callable& constructor) {
  const std::string& type = class_name(constructor.type);
  if (snapshot_pair(constructor.type).save == nullptr) {
    throw Error(type + ": snapshot needs the public methods `State save()` and `restore(State)`");
  }
  for (const Callable* one : methods_of(constructor.type)) {
    if (one->method.kind == caller::Method::Kind::plain) continue;
    throw Error(fmt::format(
        "{}: snapshot needs methods that run to their end, or it could catch a call half done; {} "
        "is a coroutine",
        type, one->method.name));
  }
}

/// Waits for the refs in a constructor's arguments, and returns the arguments. No ref may be
/// pending, since the head stores the arguments to construct the actor again after a restart.
refs::Value settled_arguments(Process& process, const std::string& type, Writer arguments) {
  caller::Call call = Access::call_of(std::move(arguments));
  link::Lock lock = process.loop.lock();
  process.wait(
      lock, kNever, [&] { return refs::is_ready(call.arguments); },
      [&] { return "an argument of " + type + "'s constructor"; });
  if (const auto obstacle = call.obstacle()) obstacle->raise();
  if (const auto excess = refs::exceeds_limits(call.arguments, wire::kMaxControlBytes)) {
    excess->raise();
  }
  return std::move(call.arguments);
}

}  // namespace

void check_spawn(const std::string& type, const Options& options, std::optional<int> group_size) {
  check_group_size(group_size.value_or(1));
  check_resources(type, options.resources);
  check_variables(type, options.env);
  if (options.concurrency < 1 || options.concurrency > kMaxConcurrency) {
    throw Error(fmt::format("{}: concurrency is from 1 to {}, not {}", type, kMaxConcurrency,
                            options.concurrency));
  }
  if (options.max_open_calls < 1 || options.max_open_calls > kMaxOpenCalls) {
    throw Error(fmt::format("{}: max_open_calls is from 1 to {}, not {}", type, kMaxOpenCalls,
                            options.max_open_calls));
  }
  if (options.snapshot && options.concurrency != 1) {
    throw Error(type + ": snapshot needs a concurrency of 1, or it could catch a call half done");
  }
  if (options.collective && options.env.contains("MASTER_PORT")) {
    throw Error(type + ": rlrun chooses a collective group's MASTER_PORT");
  }
  check_name(options.name);
  checked_call_limit(type, options.call_limit);
}

std::pair<std::vector<ActorHandle>, std::string> request_spawn(
    const std::string& type, const Options& options, std::optional<int> group_size,
    const std::function<void(wire::Spawn::Builder)>& fill) {
  Process& process = Process::get();
  process.prepare_workers();
  std::vector<ActorHandle> ranks(group_size.value_or(1));
  const auto answer = process.ask(process.control, [&](wire::Builder message) {
    auto spawn = message.initSpawn();
    auto ids = spawn.initActors(ranks.size());
    for (unsigned rank = 0; rank < ids.size(); ++rank) {
      ids.set(rank, ranks[rank].id = raw(process.ids.next<ActorId>()));
    }
    fill(spawn);
    spawn.setDriver(raw(process.driver));
    spawn.setName(wire::text(options.name));
    spawn.setGrouped(group_size.has_value());
    spawn.setType(wire::text(type));
    wire::write(spawn.initRequest(), request_of(options.resources, options.on));
    spawn.setSupervisor(options.supervisor.value_or(Supervisor{}).id);
    spawn.setRetry(options.retry);
    spawn.setConcurrency(options.concurrency);
    spawn.setMaxOpenCalls(options.max_open_calls);
    wire::write(spawn.initEnvironment(options.env.size()), options.env);
    spawn.setCollective(options.collective);
    spawn.setSnapshot(options.snapshot);
    spawn.setDetached(options.detached);
    spawn.setCallLimit(checked_call_limit(type, options.call_limit).count());
    spawn.setMaker(process.maker);
    spawn.setMakerClient(raw(process.role.client));
    spawn.setMakerRestarted(process.self().incarnation > 0);
  });
  const std::string name = wire::read(answer->getName());
  for (int rank = 0; ActorHandle & handle : ranks) {
    handle.name = group_size ? fmt::format("{}/{}", name, rank++) : name;
  }
  return {std::move(ranks), name};
}

ActorHandle spawn(const Options& options, std::optional<int> group_size,
                  const Callable& constructor, Writer arguments) {
  const std::string& type = class_name(constructor.type);
  check_spawn(type, options, group_size);
  if (is_interface(constructor.type)) {
    throw Error(type + " is an RLRUN_INTERFACE, which only spawn_python can start");
  }
  if (options.snapshot) check_snapshot(constructor);
  return spawn_actors(type, options, group_size, {id_of_constructor(constructor)},
                      std::move(arguments));
}

ActorHandle spawn_actors(const std::string& type, const Options& options,
                         std::optional<int> group_size, const Construction& construction,
                         Writer arguments) {
  Process& process = Process::get();
  const refs::Value value = settled_arguments(process, type, std::move(arguments));
  process.publish(value);
  const auto [ranks, name] =
      request_spawn(type, options, group_size, [&](wire::Spawn::Builder spawn) {
        spawn.setConstructor(construction.constructor);
        const std::vector<std::string>& python = construction.python;
        if (!python.empty()) wire::write(spawn.initPython(python.size()), python);
        refs::write(spawn.initArguments(), value, process.ids);
      });
  return {ranks.front().id, name};
}

}  // namespace rlrun::detail

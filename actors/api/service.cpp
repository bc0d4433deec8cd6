// The client API for services: external programs that rlrun supervises like actors. The worker
// process that runs such a program uses `ServiceHost`.
#include <rlrun/service.hpp>

#include <fmt/format.h>

#include "actors/api/spawn.hpp"
#include "actors/core/handles.hpp"
#include "base/http/http.hpp"

namespace rlrun {
namespace detail {
namespace {

constexpr const char* kServiceType = "Service";
/// The reserved constructor id that tells a worker to run a service (a supervised external
/// program). It cannot collide: actor constructors have odd ids, and 0 means a task worker.
constexpr std::uint64_t kServiceConstructor = 2;
constexpr std::chrono::hours kMaxStopGrace{24};
/// How often `resolve` asks the head for a service's name. It has to poll, since a client can
/// subscribe to an actor only by its id.
constexpr std::chrono::milliseconds kNameCheckInterval{50};

void check_service(const Options& options, const Program& program) {
  const auto require = [&](bool holds, const char* problem) {
    if (!holds)
      throw Error(
          fmt::format("{}: {}", options.name.empty() ? "a service" : options.name, problem));
  };
  const auto has_nul = [](const std::string& word) { return word.find('\0') != std::string::npos; };
  const Health& health = program.health;
  require(!program.command.empty() && !program.command.front().empty(), "its command is empty");
  require(std::ranges::none_of(program.command, has_nul), "its command has a NUL character");
  require(health.http.empty() || health.http.starts_with('/'),
          "health.http must be a path, such as /health");
  require(std::ranges::all_of(health.key, [](char c) { return c > ' ' && c < '\x7f'; }),
          "health.key must be printable ASCII without spaces");
  http::check_url("http://HOST" + health.http);
  require(health.ready_within > Duration::zero() && health.every > Duration::zero() &&
              health.misses > 0,
          "health.ready_within, every and misses must be above zero");
  require(program.stop_grace >= Duration::zero() && program.stop_grace <= kMaxStopGrace,
          "stop_grace is from zero to a day");
  require(!options.retry && !options.snapshot && options.concurrency == 1 &&
              options.call_limit == forever,
          "a service takes no calls, so it has no retry, snapshot, concurrency or call_limit");
}

}  // namespace

std::vector<ActorHandle> start_services(const Options& options, std::optional<int> group_size,
                                        const Program& program) {
  check_service(options, program);
  check_spawn(kServiceType, options, group_size);
  const auto [ranks, name] =
      request_spawn(kServiceType, options, group_size, [&](wire::Spawn::Builder spawn) {
        spawn.setConstructor(kServiceConstructor);
        const std::vector<std::string>& python = Process::get().python;
        if (!python.empty()) wire::write(spawn.initPython(python.size()), python);
        auto service = spawn.initService();
        wire::write(service.initCommand(program.command.size()), program.command);
        service.setProbe(wire::text(program.health.http));
        service.setReadyWithin(program.health.ready_within.count());
        service.setEvery(program.health.every.count());
        service.setMisses(program.health.misses);
        service.setStopGrace(program.stop_grace.count());
        service.setReleasePort(program.release_port);
        service.setPermanent(program.permanent);
        service.setProbeKey(wire::text(program.health.key));
        service.setProbesFirstRankOnly(program.health.first_rank_only);
        Duration& longest = Process::get().longest_stop_grace;
        longest = std::max(longest, program.stop_grace);
      });
  return ranks;
}

namespace {

/// Looks up a service by name, polling the head until the name is registered or the deadline
/// passes.
struct Search : std::enable_shared_from_this<Search> {
  explicit Search(std::string wanted) : name(std::move(wanted)) {}

  void go_on(Process& process, TimePoint deadline) {
    process.control.ask(
        [&](wire::Builder message) { message.setFind(wire::text(name)); },
        [&process, deadline, self = shared_from_this()](wire::Reader message) {
          if (message.isActorState() || message.isFailure() || steady_now() >= deadline) {
            self->answer = wire::keep(message);
            return;
          }
          process.loop.network().after(
              kNameCheckInterval, [&process, deadline, self] { self->go_on(process, deadline); });
        });
  }

  std::string name;
  wire::Kept<wire::Message> answer;
};

Endpoint await_endpoint(const ActorHandle& service, TimePoint deadline) {
  Process& process = Process::get();
  link::Lock lock = process.loop.lock();
  const auto submitter = await_alive(process, lock, service, deadline);
  return {submitter->endpoint().host, submitter->endpoint().port,
          submitter->incarnation().value_or(0)};
}

}  // namespace
}  // namespace detail

Endpoint Service::endpoint(Duration limit) const {
  return detail::await_endpoint(handle_, deadline_after(limit));
}

Ref<void> Service::finished() const {
  auto& process = detail::Process::get();
  const link::Lock lock = process.loop.lock();
  const auto submitter = detail::submitter_for(process, handle_);
  const auto result = std::make_shared<refs::Future>(*submitter, "the end");
  submitter->await_end(result);
  return Ref<void>(result);
}

Ref<void> Service::ready() const {
  auto& process = detail::Process::get();
  const link::Lock lock = process.loop.lock();
  const auto submitter = detail::submitter_for(process, handle_);
  const auto result = std::make_shared<refs::Future>(*submitter, "a start");
  result->nature = refs::Future::Nature::wait;
  submitter->await_alive(result);
  return Ref<void>(result);
}

Service serve(const Options& options, const Program& program) {
  return Service(detail::start_services(options, std::nullopt, program).front());
}

std::vector<Service> serve_group(int size, const Options& options, const Program& program) {
  const auto ranks = detail::start_services(options, size, program);
  return std::vector<Service>(ranks.begin(), ranks.end());
}

Endpoint resolve(const std::string& name, Duration limit) {
  auto& process = detail::Process::get();
  const TimePoint deadline = deadline_after(limit);
  const auto search = std::make_shared<detail::Search>(name);
  link::Lock lock = process.loop.lock();
  search->go_on(process, deadline);
  process.wait(
      lock, kNever, [&] { return search->answer != nullptr; },
      [&] { return fmt::format("a service named '{}'", name); });
  lock.unlock();
  if (search->answer->isFailure()) wire::read(search->answer->getFailure()).raise();
  if (!search->answer->isActorState()) {
    throw Timeout(fmt::format("timed out waiting for a service named '{}'", name));
  }
  const auto state = search->answer->getActorState();
  if (!state.getIsService()) throw Error(fmt::format("'{}' is an actor, not a service", name));
  if (!state.hasEndpoint()) return detail::await_endpoint({state.getId(), name}, deadline);
  const Address endpoint = wire::read(state.getEndpoint());
  return {endpoint.host, endpoint.port, state.getIncarnation()};
}

}  // namespace rlrun

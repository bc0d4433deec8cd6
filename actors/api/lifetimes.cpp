// Implements three operations on actors: finding one by name, killing or restarting one, and
// binding a handle to an actor's current process, so that the handle's calls fail after a restart.
#include <rlrun/actor.hpp>

#include "actors/core/handles.hpp"
#include "actors/core/head_request.hpp"

namespace rlrun::detail {

std::optional<ActorHandle> find(const std::string& name) {
  Process& process = Process::get();
  const auto answer = process.ask(
      process.control, [&](wire::Builder message) { message.setFind(wire::text(name)); });
  if (!answer->isActorState()) return std::nullopt;
  return ActorHandle{answer->getActorState().getId(), name};
}

void kill(const ActorHandle& actor) {
  Process& process = Process::get();
  const ActorId id = id_of(actor);
  process.ask(process.control, [&](wire::Builder message) { message.setKill(raw(id)); });
}

FuturePtr restart(const ActorHandle& actor) {
  const ActorId id = id_of(actor);
  static auto* const head_request = new HeadRequest("a restart", "the old incarnation's end");
  auto result = std::make_shared<refs::Future>(*head_request, head_request->name);
  Process& process = Process::get();
  const link::Lock lock = process.loop.lock();
  process.control.ask(
      [&](wire::Builder message) {
        message.initRestart().setActor(raw(id));
        message.getRestart().setNonce(process.ids.next<std::uint64_t>());
      },
      [result](wire::Reader answer) { HeadRequest::settle(*result, answer); });
  return result;
}

ActorHandle pin(ActorHandle actor) {
  Process& process = Process::get();
  link::Lock lock = process.loop.lock();
  actor.incarnation = await_alive(process, lock, actor, kNever)->incarnation().value_or(0);
  return actor;
}

}  // namespace rlrun::detail

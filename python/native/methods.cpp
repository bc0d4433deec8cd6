#include "python/native/methods.hpp"

#include "actors/core/handles.hpp"
#include "base/text.hpp"

namespace rlrun::python {
namespace {

constexpr std::chrono::milliseconds kPauseBeforeAskingAgain{50};
constexpr std::chrono::seconds kUnreachableLimit{60};

wire::Kept<wire::Message> ask_for_methods(detail::Process& process,
                                          const detail::ActorHandle& actor) {
  link::Lock lock = process.loop.lock();
  const auto submitter = detail::await_alive(process, lock, actor, kNever);
  const Address address = submitter->address().value_or(Address{});
  const ClientId worker =
      link::worker_client(submitter->actor(), submitter->incarnation().value_or(0));
  lock.unlock();
  // Use a loop of its own, so that the link ends with it, even if the wait is interrupted.
  link::Loop loop(process.head->credentials);
  link::RpcClient inspector(loop.network(), address, link::Target::inspector, actor.name);
  return loop.ask(inspector, [&](wire::Builder message) { message.setGetMethods(raw(worker)); });
}

/// Asks again if the actor cannot be reached, since it may have died and be on its way back.
wire::Kept<wire::Message> methods_of(const detail::ActorHandle& actor) {
  const Blocking blocking;
  auto& process = detail::Process::get();
  for (TimePoint give_up = kNever;;) {
    try {
      return ask_for_methods(process, actor);
    } catch (const ActorDied&) {
      throw;
    } catch (const Error&) {
      give_up = std::min(give_up, deadline_after(kUnreachableLimit));
      if (steady_now() > give_up || process.control.is_lost()) throw;
    }
    link::Lock lock = process.loop.lock();
    process.loop.block(lock, deadline_after(kPauseBeforeAskingAgain), [] { return false; });
  }
}

}  // namespace

nb::tuple declared_by(const detail::ActorHandle& actor) {
  return declared(methods_of(actor)->getMethods());
}

nb::tuple declared(wire::Methods::Reader methods) {
  nb::list schemas;
  for (const auto schema : methods.getTypeSchemas()) {
    nb::list parts;
    for (const auto part : schema.getParts()) {
      parts.append(nb::make_tuple(wire::read(part.getName()), part.getTypeSchema()));
    }
    schemas.append(nb::make_tuple(schema.getKind(), wire::read(schema.getType()), schema.getSize(),
                                  nb::tuple(parts), schema.getItem()));
  }
  nb::list entries;
  for (const auto method : methods.getMethods()) {
    const bool is_typed = method.getEncoding() == wire::Methods::Encoding::TYPED;
    entries.append(nb::make_tuple(
        wire::read(method.getName()), method.getKind(), raw(method.getEncoding()),
        method.getTypeSchema(),
        is_typed ? nb::cast(Method{&detail::described_method(method, "what Python had read")})
                 : nb::none()));
  }
  return nb::make_tuple(nb::tuple(schemas), entries);
}

nb::tuple declared(const std::string& declaration) {
  return declared(wire::FrameReader(bytes_of(declaration)).root<wire::Methods>());
}

}  // namespace rlrun::python

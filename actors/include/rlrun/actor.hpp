// Actors: objects that each run in a process of their own, and are called through handles.
#pragma once

#include <rlrun/detail/registry.hpp>
#include <rlrun/options.hpp>

#include <optional>
#include <string>
#include <vector>

namespace rlrun {
namespace detail {

/// The untyped handle inside an `Actor<T>` or a `Service`.
struct ActorHandle {
  std::uint64_t id = 0;
  std::string name{};
  /// If set, the handle calls only the actor's process with this restart count. The default, -1,
  /// lets the handle follow the actor across restarts.
  int incarnation = -1;
};

/// Spawns one actor, or an actor group if `group_size` is set. Returns a handle with its id and
/// name.
ActorHandle spawn(const Options& options, std::optional<int> group_size,
                  const Callable& constructor, Writer arguments);
std::optional<ActorHandle> find(const std::string& name);
FuturePtr call(const ActorHandle& actor, const Callable& method, Writer arguments);
void kill(const ActorHandle& actor);
FuturePtr restart(const ActorHandle& actor);
ActorHandle pin(ActorHandle actor);

}  // namespace detail

/// A handle to an actor of class `T`. It can be copied and passed to any process. The actor lives
/// until it is killed or its driver ends; dropping handles does not end it.
template <class T>
class Actor {
 public:
  /// Makes an empty handle; using it throws.
  Actor() = default;
  explicit Actor(detail::ActorHandle handle) : handle_(std::move(handle)) {}

  /// Calls the method `F` and returns a ref to its result, without waiting for it. One process's
  /// calls to one actor start in order.
  template <auto F, class... A>
    requires Method<F, T, A...>
  RefOf<F> call(A&&... arguments) const {
    return RefOf<F>(detail::call(handle_, detail::method<T, F>(),
                                 detail::SignatureOf<F>::encode(std::forward<A>(arguments)...)));
  }

  /// Kills the actor for good, even under a supervisor. Returns when its process is gone.
  void kill() const { detail::kill(handle_); }

  /// Kills the actor and starts it again. Depending on its supervisor's restart strategy, that
  /// supervisor's other actors restart too. This does not count against the restart budget. The
  /// returned ref is ready when the old process is gone.
  Ref<void> restart() const { return Ref<void>(detail::restart(handle_)); }

  /// Waits until the actor is alive, and returns a handle that is pinned to its current process:
  /// calls throw `Restarted` once that process is gone. With an unpinned handle, an actor killed
  /// between two calls would come back without its state, and the caller would not notice.
  [[nodiscard]] Actor pinned() const { return Actor(detail::pin(handle_)); }

  [[nodiscard]] const std::string& name() const { return handle_.name; }

 private:
  friend Codec<Actor>;

  detail::ActorHandle handle_;
};

template <class T>
struct Codec<Actor<T>> {
  static void write(Writer& to, const Actor<T>& actor) { to.write(actor.handle_); }
  static Actor<T> read(Reader& from) { return Actor<T>(from.read<detail::ActorHandle>()); }
  static detail::TypeSchema type_schema() { return {detail::TypeSchema::Kind::actor}; }
};

/// Spawns an actor of class `T`, constructed from `arguments`, and returns its handle. Waits for
/// any refs among the arguments, but not for the actor to start.
template <class T, class... A>
  requires detail::MadeFrom<T, A...>
Actor<T> spawn(const Options& options, A&&... arguments) {
  using Constructor = detail::ConstructorFor<T, A...>;
  return Actor<T>(detail::spawn(options, std::nullopt, *Constructor::callable,
                                Constructor::encode(std::forward<A>(arguments)...)));
}

/// Returns a handle to the actor of that name, or nullopt if there is none.
template <class T>
[[nodiscard]] std::optional<Actor<T>> find(const std::string& name) {
  auto handle = detail::find(name);
  return handle ? std::optional(Actor<T>(std::move(*handle))) : std::nullopt;
}

}  // namespace rlrun

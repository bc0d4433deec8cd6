// Actor groups: actors of one class, addressed by rank.
#pragma once

#include <rlrun/actor.hpp>

namespace rlrun {
namespace detail {

using Members = std::vector<ActorHandle>;

/// The untyped handle inside a `Group<T>`.
struct GroupHandle {
  std::uint64_t id = 0;
  /// If this group handle is pinned (bound to specific processes, so that it does not follow
  /// restarts), the handle of each actor in the group. Otherwise it is empty.
  Members pinned{};
};

std::optional<GroupHandle> find_group(const std::string& name);
Members members(const GroupHandle& group);
/// Returns the handles of the group's actors. Throws if their number is not `items`.
Members members(const GroupHandle& group, std::size_t items);
ActorHandle member(const GroupHandle& group, std::size_t rank);
std::size_t size(const GroupHandle& group);
FuturePtr resize(const GroupHandle& group, std::size_t size);

FuturePtr call_any(const GroupHandle& group, const Callable& method, Writer arguments);
std::vector<FuturePtr> call_all(const Members& members, const Callable& method, Writer arguments);

}  // namespace detail

/// A handle to a group of actors of class `T`. It can be copied and passed to any process.
template <class T>
class Group {
 public:
  /// Makes an empty handle; using it throws.
  Group() = default;
  explicit Group(detail::GroupHandle handle) : handle_(std::move(handle)) {}

  /// Calls `F` on every actor of the group, and returns the result refs in rank order. The
  /// arguments are serialized only once. Such calls from one process's threads reach all actors in
  /// the same order.
  template <auto F, class... A>
    requires Method<F, T, A&...>
  std::vector<RefOf<F>> call_all(A&&... arguments) const {
    const auto futures = detail::call_all(detail::members(handle_), detail::method<T, F>(),
                                          detail::SignatureOf<F>::encode(arguments...));
    return std::vector<RefOf<F>>(futures.begin(), futures.end());
  }

  /// Calls `F` on each actor of the group, passing it `items[rank]`. Throws unless there is exactly
  /// one item per actor.
  template <auto F, class A>
    requires Method<F, T, A>
  std::vector<RefOf<F>> scatter(const std::vector<A>& items) const {
    std::vector<RefOf<F>> results;
    results.reserve(items.size());
    for (const detail::ActorHandle& member : detail::members(handle_, items.size())) {
      results.emplace_back(detail::call(member, detail::method<T, F>(),
                                        detail::SignatureOf<F>::encode(items[results.size()])));
    }
    return results;
  }

  /// Calls `F` on any one actor of the group. The call waits in this process until its arguments
  /// are ready and some actor is free, so nothing queues behind a hung actor. An actor is free if
  /// it has fewer unanswered calls from this process than it has threads. If `F` is a coroutine,
  /// the limit is `Options::max_open_calls` instead of the thread count. With `Options::retry`, a
  /// call whose actor dies goes to another actor. Calls made with this method may start in any
  /// order.
  template <auto F, class... A>
    requires Method<F, T, A...>
  RefOf<F> call_any(A&&... arguments) const {
    return RefOf<F>(
        detail::call_any(handle_, detail::method<T, F>(),
                         detail::SignatureOf<F>::encode(std::forward<A>(arguments)...)));
  }

  Actor<T> operator[](std::size_t rank) const { return Actor<T>(detail::member(handle_, rank)); }
  [[nodiscard]] std::size_t size() const { return detail::size(handle_); }

  /// Returns a handle bound to the group's current actor processes. A call through it throws
  /// `Restarted` if its target process has died, instead of going to the replacement.
  [[nodiscard]] Group pinned() const {
    detail::GroupHandle copy{handle_.id, detail::members(handle_)};
    for (detail::ActorHandle& member : copy.pinned) member = detail::pin(member);
    return Group(std::move(copy));
  }

  /// Resizes the group by adding or removing the highest ranks. Once the returned ref is ready,
  /// every handle sees the new size, except handles made by `pinned`. New actors run the group's
  /// executable and belong to the group's driver, whichever process called `resize`. Removed actors
  /// first finish the calls that they have received.
  Ref<void> resize(std::size_t size) const { return Ref<void>(detail::resize(handle_, size)); }

 private:
  friend Codec<Group>;

  detail::GroupHandle handle_;
};

template <class T>
struct Codec<Group<T>> {
  static void write(Writer& to, const Group<T>& group) { to.write(group.handle_); }
  static Group<T> read(Reader& from) { return Group<T>(from.read<detail::GroupHandle>()); }
  static detail::TypeSchema type_schema() { return {detail::TypeSchema::Kind::group}; }
};

/// Spawns a group of `size` actors. Each gets the same options and arguments, and finds its rank in
/// `self()`.
template <class T, class... A>
  requires detail::MadeFrom<T, A...>
Group<T> spawn_group(int size, const Options& options, A&&... arguments) {
  using Constructor = detail::ConstructorFor<T, A...>;
  return Group<T>({detail::spawn(options, size, *Constructor::callable,
                                 Constructor::encode(std::forward<A>(arguments)...))
                       .id});
}

/// Returns a handle to the group of that name, or nullopt if there is none. With `T = void`, the
/// handle can count and resize the group, but not call it.
template <class T = void>
[[nodiscard]] std::optional<Group<T>> find_group(const std::string& name) {
  auto handle = detail::find_group(name);
  return handle ? std::optional(Group<T>(std::move(*handle))) : std::nullopt;
}

}  // namespace rlrun

// Ranked actors of one class.
#pragma once

#include <rlrun/actor.hpp>

namespace rlrun {
namespace detail {

using Members = std::vector<ActorHandle>;

struct GroupHandle {
  std::uint64_t id = 0;
  Members pinned{};  ///< Empty unless it is pinned.
};

std::optional<GroupHandle> find_group(const std::string& name);
Members members(const GroupHandle& group);
/// Throws unless there is one member for each of `items`.
Members members(const GroupHandle& group, std::size_t items);
ActorHandle member(const GroupHandle& group, std::size_t rank);
std::size_t size(const GroupHandle& group);
FuturePtr resize(const GroupHandle& group, std::size_t size);

FuturePtr call_any(const GroupHandle& group, const Callable& method, Writer arguments);
std::vector<FuturePtr> call_all(const Members& members, const Callable& method, Writer arguments);

}  // namespace detail

template <class T>
class Group {
 public:
  /// Leads to no group; using it throws.
  Group() = default;
  explicit Group(detail::GroupHandle handle) : handle_(std::move(handle)) {}

  /// The arguments are encoded once.
  template <auto F, class... A>
    requires Method<F, T, A&...>
  std::vector<RefOf<F>> call_all(A&&... arguments) const {
    const auto futures = detail::call_all(detail::members(handle_), detail::method<T, F>(),
                                          detail::SignatureOf<F>::encode(arguments...));
    return std::vector<RefOf<F>>(futures.begin(), futures.end());
  }

  /// One item for each member, by rank.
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

  /// Picks a member only when the arguments are ready and that member has a thread to spare for
  /// this process, so nothing queues behind a hung one. With `retry`, a dead member's call goes to
  /// another. Such calls are not ordered.
  template <auto F, class... A>
    requires Method<F, T, A...>
  RefOf<F> call_any(A&&... arguments) const {
    return RefOf<F>(
        detail::call_any(handle_, detail::method<T, F>(),
                         detail::SignatureOf<F>::encode(std::forward<A>(arguments)...)));
  }

  Actor<T> operator[](std::size_t rank) const { return Actor<T>(detail::member(handle_, rank)); }
  [[nodiscard]] std::size_t size() const { return detail::size(handle_); }

  /// The present members, each as `Actor::pinned` has it.
  [[nodiscard]] Group pinned() const {
    detail::GroupHandle copy{handle_.id, detail::members(handle_)};
    for (detail::ActorHandle& member : copy.pinned) member = detail::pin(member);
    return Group(std::move(copy));
  }

  /// Adds or removes the last ranks. Once the ref is ready, every handle that is not pinned sees
  /// it. New members run the group's executable and belong to its driver, whoever asked. Leaving
  /// ones first finish the calls that they have.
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

/// Each member gets the options and the arguments, and finds its rank in `self()`.
template <class T, class... A>
  requires detail::MadeFrom<T, A...>
Group<T> spawn_group(int size, const Options& options, A&&... arguments) {
  using Constructor = detail::ConstructorFor<T, A...>;
  return Group<T>({detail::spawn(options, size, *Constructor::callable,
                                 Constructor::encode(std::forward<A>(arguments)...))
                       .id});
}

/// Without a class, the group can be counted and resized but not called.
template <class T = void>
[[nodiscard]] std::optional<Group<T>> find_group(const std::string& name) {
  auto handle = detail::find_group(name);
  return handle ? std::optional(Group<T>(std::move(*handle))) : std::nullopt;
}

}  // namespace rlrun

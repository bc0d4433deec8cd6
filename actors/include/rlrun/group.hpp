// Ranked actors of one class.
#pragma once

#include <rlrun/actor.hpp>

namespace rlrun {
namespace detail {

using Members = std::vector<ActorHandle>;

FuturePtr call_any(const Members& members, const Callable& method, Writer arguments);
std::vector<FuturePtr> call_all(const Members& members, const Callable& method, Writer arguments);
const ActorHandle& member(const Members& members, std::size_t rank);
void check_scatter(const Members& members, std::size_t items);

}  // namespace detail

// NOLINTBEGIN(modernize-use-nodiscard): calls may be left to run
template <class T>
class Group {
 public:
  Group() = default;
  explicit Group(detail::Members members) : members_(std::move(members)) {}

  /// The arguments are encoded once.
  template <auto F, class... A>
    requires Method<F, T, A&...>
  std::vector<RefOf<F>> call_all(A&&... arguments) const {
    const auto futures = detail::call_all(members_, detail::method<T, F>(),
                                          detail::SignatureOf<F>::encode(arguments...));
    return std::vector<RefOf<F>>(futures.begin(), futures.end());
  }

  /// One item for each member, by rank.
  template <auto F, class A>
    requires Method<F, T, A>
  std::vector<RefOf<F>> scatter(const std::vector<A>& items) const {
    detail::check_scatter(members_, items.size());
    std::vector<RefOf<F>> results;
    results.reserve(items.size());
    for (std::size_t rank = 0; rank < items.size(); ++rank) {
      results.emplace_back(detail::call(members_[rank], detail::method<T, F>(),
                                        detail::SignatureOf<F>::encode(items[rank])));
    }
    return results;
  }

  /// Picks a member only when the arguments are ready and that member has none of this process's
  /// calls, so nothing queues behind a hung one. With `retry`, a dead member's call goes to
  /// another. Such calls are not ordered.
  template <auto F, class... A>
    requires Method<F, T, A...>
  RefOf<F> call_any(A&&... arguments) const {
    return RefOf<F>(
        detail::call_any(members_, detail::method<T, F>(),
                         detail::SignatureOf<F>::encode(std::forward<A>(arguments)...)));
  }

  Actor<T> operator[](std::size_t rank) const { return Actor<T>(detail::member(members_, rank)); }
  [[nodiscard]] std::size_t size() const { return members_.size(); }

  /// See `Actor::pinned`.
  [[nodiscard]] Group pinned() const {
    Group copy = *this;
    for (detail::ActorHandle& member : copy.members_) member = detail::pin(member);
    return copy;
  }

 private:
  friend Codec<Group>;

  detail::Members members_;
};
// NOLINTEND(modernize-use-nodiscard)

template <class T>
struct Codec<Group<T>> {
  static void write(Writer& to, const Group<T>& group) { to.write(group.members_); }
  static Group<T> read(Reader& from) { return Group<T>(from.read<detail::Members>()); }
};

/// Each member gets the options and the arguments, and finds its rank in `self()`.
template <class T, class... A>
  requires detail::MadeFrom<T, A...>
Group<T> spawn_group(int size, const Options& options, A&&... arguments) {
  using Constructor = detail::ConstructorFor<T, A...>;
  return Group<T>(detail::spawn(options, size, *Constructor::callable,
                                Constructor::encode(std::forward<A>(arguments)...)));
}

}  // namespace rlrun

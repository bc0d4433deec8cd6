#pragma once

#include <rlrun/ref.hpp>

#include <string>

namespace rlrun {
namespace detail {

/// The untyped state of a `Promise`.
class PendingValue {
 public:
  PendingValue();
  PendingValue(PendingValue&&) noexcept = default;
  PendingValue& operator=(PendingValue&& other) noexcept;
  ~PendingValue();

  [[nodiscard]] const FuturePtr& future() const { return future_; }
  void set(Writer encoded);
  void fail(const std::string& why);

 private:
  /// Marks the promise as set. Throws if it has been set already, or was moved from.
  void claim();

  FuturePtr future_;
  bool is_claimed_ = false;
};

}  // namespace detail

/// A promise whose `Ref<T>` becomes ready when this process's own code sets it, from any thread. A
/// coroutine can use one to wait for another call, or for a library's callback. If the promise is
/// destroyed before it is set, its ref fails.
template <class T = void>
class Promise {
 public:
  [[nodiscard]] Ref<T> ref() const { return Ref<T>(pending_.future()); }

  /// Sets the ref's value. Only one call of either `set` or `fail` is allowed.
  template <class U = T>
    requires std::convertible_to<const U&, T>
  void set(const U& value) {
    Writer encoded;
    encoded.write<T>(value);
    pending_.set(std::move(encoded));
  }
  void set()
    requires std::is_void_v<T>
  {
    pending_.set({});
  }
  /// Makes the ref throw an `Error` with this message.
  void fail(const std::string& why) { pending_.fail(why); }

 private:
  detail::PendingValue pending_;
};

}  // namespace rlrun

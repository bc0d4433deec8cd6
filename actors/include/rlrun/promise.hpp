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
  /// Throws unless the promise is still to be kept.
  void claim();

  FuturePtr future_;
  bool is_claimed_ = false;
};

}  // namespace detail

/// The source of a `Ref<T>` that this process's own code makes ready, from any thread. With one, a
/// coroutine waits for another call, or for a library that has callbacks. A promise that is
/// destroyed before it is set fails its ref.
template <class T = void>
class Promise {
 public:
  [[nodiscard]] Ref<T> ref() const { return Ref<T>(pending_.future()); }

  /// `set` and `fail` may be called once between them.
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

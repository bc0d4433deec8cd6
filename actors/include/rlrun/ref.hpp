// Refs, the futures of calls and stored values, with `put`, `get` and `wait`.
#pragma once

#include <rlrun/codec.hpp>
#include <rlrun/duration.hpp>

#include <functional>
#include <vector>

namespace rlrun {
namespace detail {

std::chrono::steady_clock::time_point deadline_in(Duration wait);
/// Waits for the value and returns a reader for it, or throws its error. `future` must outlive the
/// reader.
Reader open(const FuturePtr& future, std::chrono::steady_clock::time_point deadline);
void await_all(std::span<const FuturePtr> futures, std::chrono::steady_clock::time_point deadline);
/// Waits until `count` futures have a value or an error. Returns one flag per future, which is true
/// for the first `count` such futures. Fewer flags are true if the wait times out.
std::vector<bool> await_some(std::span<const FuturePtr> futures, std::size_t count, Duration limit);
/// Marks the futures' values as not consumed. Call it when a wait for them has thrown, so that a
/// stream returns the affected items again instead of skipping them.
void give_up(std::span<const FuturePtr> futures) noexcept;
void cancel(const FuturePtr& future);
void on_ready(const FuturePtr& future, std::function<void()> callback);
bool same(const FuturePtr& one, const FuturePtr& other);
FuturePtr put(Writer encoded);

}  // namespace detail

/// A future of a `T`, like Ray's ObjectRef. A copy is cheap, can be passed to any process, and
/// keeps the value alive.
template <class T>
class Ref {
 public:
  /// Makes an empty ref; using it throws.
  Ref() = default;
  explicit Ref(detail::FuturePtr future) : future_(std::move(future)) {}

  /// Waits for the value and returns it, or throws the remote call's error. If the wait times out,
  /// it throws `Timeout`, and the remote call keeps running.
  T get(Duration limit = forever) const try {
    [[maybe_unused]] Reader reader = detail::open(future_, detail::deadline_in(limit));
    if constexpr (!std::is_void_v<T>) return reader.read_all<T>();
  } catch (...) {
    detail::give_up({&future_, 1});
    throw;
  }

  /// Cancels the call. If its answer has already come, nothing changes. Otherwise the ref fails
  /// with `Cancelled` at once, and so do the calls that take it as an argument; a queued call never
  /// starts, and a running one sees `cancelled()`. Dropping a ref cancels nothing.
  void cancel() const { detail::cancel(future_); }

  /// Calls `callback` with this ref once it has a value or an error. A process's callbacks run one
  /// after another on a dedicated thread. If one throws, the exception is printed and the later
  /// callbacks still run.
  void on_ready(std::function<void(const Ref&)> callback) const {
    detail::on_ready(future_, [ref = *this, callback = std::move(callback)] { callback(ref); });
  }

  bool operator==(const Ref& other) const { return detail::same(future_, other.future_); }
  [[nodiscard]] const detail::FuturePtr& future() const { return future_; }

 private:
  detail::FuturePtr future_;
};

template <class T>
struct Codec<Ref<T>> {
  static void write(Writer& to, const Ref<T>& ref) { to.write_ref(ref.future()); }
  static Ref<T> read(Reader& from) { return Ref<T>(from.read_ref()); }
  static detail::TypeSchema type_schema() {
    return detail::schema_with<T>(detail::TypeSchema::Kind::ref);
  }
};

namespace detail {

template <class T>
std::vector<FuturePtr> futures_of(const std::vector<Ref<T>>& refs) {
  std::vector<FuturePtr> futures;
  futures.reserve(refs.size());
  for (const Ref<T>& ref : refs) futures.push_back(ref.future());
  return futures;
}

}  // namespace detail

/// Returns whether the call that this thread is running, or doing blocking work for, has been
/// cancelled.
bool cancelled();

/// Returns a ref to a copy of `value`. A value of more than 64 KiB goes into this node's object
/// store.
template <class T>
[[nodiscard]] Ref<T> put(const T& value) {
  Writer encoded;
  encoded.write(value);
  return Ref<T>(detail::put(std::move(encoded)));
}

/// Waits for all the refs and returns their values. Throws as soon as any ref fails, so one rank's
/// error is reported even if other ranks hang while they wait for that rank.
template <class T>
  requires(!std::is_void_v<T>)
std::vector<T> get(const std::vector<Ref<T>>& refs, Duration limit = forever) try {
  const auto deadline = detail::deadline_in(limit);
  detail::await_all(detail::futures_of(refs), deadline);
  std::vector<T> values;
  values.reserve(refs.size());
  for (const Ref<T>& ref : refs) {
    values.push_back(detail::open(ref.future(), deadline).template read_all<T>());
  }
  return values;
} catch (...) {
  detail::give_up(detail::futures_of(refs));
  throw;
}

inline void get(const std::vector<Ref<void>>& refs, Duration limit = forever) {
  detail::await_all(detail::futures_of(refs), detail::deadline_in(limit));
}

/// The result of `wait`.
template <class T>
struct Waited {
  std::vector<Ref<T>> ready, pending;
};

/// Waits until `count` refs have a value or an error. `ready` gets the first `count` of those refs,
/// or fewer if the time runs out; `pending` gets the rest. Both keep the given order.
template <class T>
[[nodiscard]] Waited<T> wait(const std::vector<Ref<T>>& refs, std::size_t count,
                             Duration limit = forever) {
  const std::vector<bool> ready = detail::await_some(detail::futures_of(refs), count, limit);
  Waited<T> waited;
  for (std::size_t i = 0; i < refs.size(); ++i) {
    (ready[i] ? waited.ready : waited.pending).push_back(refs[i]);
  }
  return waited;
}

}  // namespace rlrun

// The implementation of `Async` and `Generator`: their promise types and awaiters. These coroutines
// cannot await other libraries' awaitables, since only rlrun may resume them (guarantee C7).
#pragma once

#include <rlrun/ref.hpp>

#include <coroutine>
#include <exception>
#include <optional>
#include <utility>

namespace rlrun {

template <class T>
class Async;

namespace detail {

#if defined(__GNUC__) && !defined(__clang__) && __GNUC__ < 13
inline constexpr bool kIsGcc12 = true;
#else
inline constexpr bool kIsGcc12 = false;
#endif

/// Whether this compiler would destroy the members of a temporary `T` twice, in a statement with
/// co_await or co_yield. GCC 12 does so for aggregates and lambdas.
template <class T>
inline constexpr bool kIsUnsafeTemporary =
    kIsGcc12 && !std::is_reference_v<T> && !std::is_trivially_destructible_v<T>;

/// An awaitable set of futures. Awaiting an empty set just lets the actor's other calls run.
struct Futures {
  std::span<const FuturePtr> futures{};
  /// If true, the wait ends when any one future completes. If false, it ends when all have
  /// succeeded or one has failed.
  bool takes_any = false;
  Duration limit = forever;
  bool is_interruptible = true;  ///< Whether cancelling the current call interrupts the wait.
};

/// An awaitable that returns a completed future's value even if the current call has been
/// cancelled. Use it for a value that cancellation would otherwise lose, such as an item that was
/// already removed from a channel.
template <class T>
struct Taken {
  const FuturePtr& future;
};

/// The awaiter that suspends a coroutine on a set of futures. The co_await may throw `Cancelled` or
/// `Timeout`. If one of the futures fails, its error is not rethrown.
class Suspension {
 public:
  explicit Suspension(const Futures& awaited) : awaited_(awaited) {}
  Suspension(const Suspension&) = delete;
  virtual ~Suspension();

  bool await_ready();
  void await_suspend(std::coroutine_handle<> coroutine);
  void await_resume() const;

 protected:
  /// Decodes the awaited future's value on another thread, before the coroutine resumes. It is
  /// called only if `reads_` is set and the value refers to objects in the object store, since
  /// fetching those may block.
  virtual void read_ahead() noexcept {}

  Futures awaited_;
  bool reads_ = false;

 private:
  class State;
  State* state_ = nullptr;
};

/// The awaiter of a `Ref<T>`.
template <class T>
class RefAwaiter final : public Suspension {
 public:
  explicit RefAwaiter(Ref<T>&& ref, bool is_interruptible = true)
      : Suspension({.is_interruptible = is_interruptible}), ref_(std::move(ref)) {
    awaited_.futures = {&ref_.future(), 1};
    reads_ = !std::is_void_v<T>;
  }

  T await_resume() {
    Suspension::await_resume();
    if constexpr (!std::is_void_v<T>) {
      if (error_) std::rethrow_exception(error_);
      if (value_) return std::move(*value_);
    }
    return ref_.get();
  }

 private:
  void read_ahead() noexcept override try {
    if constexpr (!std::is_void_v<T>) value_.emplace(ref_.get());
  } catch (...) {
    error_ = std::current_exception();
  }

  Ref<T> ref_;
  std::optional<std::conditional_t<std::is_void_v<T>, bool, T>> value_;
  std::exception_ptr error_;
};

/// The parameter type of the fallback `await_transform` overload. It turns a co_await of an
/// unsupported type into a clear compile error.
struct NotAwaitable {
  template <class T>
  NotAwaitable(const T& /*other*/) {  // NOLINT(google-explicit-constructor)
    static_assert(sizeof(T) == 0,
                  "rlrun: a coroutine can await only a Ref or an Async, such as promise.ref(), "
                  "stream.next(), rlrun::sleep(time) or rlrun::blocking(work)");
  }
};

class Frame;
struct Join;
/// Notifies a waiting `when_all` that one of the coroutines it awaits has finished.
void on_child_end(Join& join, const std::exception_ptr& error) noexcept;

/// The awaiter that runs another coroutine until it has ended or yielded.
struct Step {
  Frame& frame;

  static bool await_ready() noexcept { return false; }
  [[nodiscard]] bool await_suspend(std::coroutine_handle<> waiter) const;
  static void await_resume() noexcept {}
};

template <class T>
T take_result(Async<T>& coroutine);

/// The part of a coroutine's promise that does not depend on its result.
class Frame {
 public:
  /// The awaiter at a coroutine's end and at each co_yield. It resumes the coroutine that is
  /// awaiting this one, if there is any.
  struct Pause {
    Frame& frame;

    static bool await_ready() noexcept { return false; }
    std::coroutine_handle<> await_suspend(std::coroutine_handle<> /*self*/) const noexcept {
      frame.is_under_way = false;
      if (frame.join != nullptr) on_child_end(*frame.join, frame.error);
      return frame.waiter ? std::exchange(frame.waiter, nullptr) : std::noop_coroutine();
    }
    static void await_resume() noexcept {}
  };

  static void* operator new(std::size_t size) { return newest_ = ::operator new(size); }
  static void operator delete(void* memory) { ::operator delete(memory); }

  static std::suspend_always initial_suspend() noexcept { return {}; }
  Pause final_suspend() noexcept { return {*this}; }
  void unhandled_exception() noexcept { error = std::current_exception(); }

  static Suspension await_transform(const Futures& awaited) { return Suspension(awaited); }
  static std::suspend_never await_transform(NotAwaitable /*other*/) { return {}; }
  static Step await_transform(const Step& step) { return step; }
  template <class T>
  static RefAwaiter<T> await_transform(Ref<T>&& ref) {
    return RefAwaiter<T>(std::move(ref));
  }
  template <class T>
  static RefAwaiter<T> await_transform(const Ref<T>& ref) {
    return RefAwaiter<T>(Ref<T>(ref));
  }
  template <class T>
  static RefAwaiter<T> await_transform(const Taken<T>& taken) {
    return RefAwaiter<T>(Ref<T>(taken.future), false);
  }
  template <class T>
  static auto await_transform(Async<T>& coroutine) {
    struct Awaiter : Step {
      Async<T>& awaited;
      T await_resume() const { return take_result(awaited); }
    };
    return Awaiter{{frame_of(coroutine)}, coroutine};
  }
  template <class T>
  static auto await_transform(Async<T>&& coroutine) {
    return await_transform(coroutine);
  }

  /// Runs the coroutine until it next suspends. Throws if the coroutine has finished, or if it is
  /// still in progress: resumed earlier, and not yet at its next co_yield.
  void resume() {
    if (is_under_way || handle.done()) throw_awaited_twice();
    is_under_way = true;
    handle.resume();
  }

  std::coroutine_handle<> handle;
  /// The coroutine that is awaiting this coroutine's next co_yield or final result.
  std::coroutine_handle<> waiter;
  Join* join = nullptr;
  std::exception_ptr error;
  /// Whether the coroutine is in progress: it has been resumed, and has not yet reached its next
  /// co_yield or its end.
  bool is_under_way = false;

 protected:
  /// Sets `handle`, or throws if GCC 12.2 has miscompiled the coroutine. That compiler gets the
  /// frame's address wrong if a coroutine has co_await in a condition and declares no variable, and
  /// the coroutine would then crash when it is first resumed.
  void begin(std::coroutine_handle<> own) {
    if (kIsGcc12 && own.address() != newest_) throw_miscompiled();
    handle = own;
  }

 private:
  [[noreturn]] static void throw_awaited_twice();
  [[noreturn]] static void throw_miscompiled();

  /// The coroutine frame that this thread allocated last. `begin` compares the coroutine's handle
  /// with it to detect a miscompilation by GCC 12.2.
  static inline thread_local void* newest_ = nullptr;
};

inline bool Step::await_suspend(std::coroutine_handle<> waiter) const {
  // Resume the coroutine by a nested call and not by symmetric transfer. Without optimization,
  // GCC's transfers use stack, and a loop over coroutines that never suspend would overflow it.
  frame.resume();
  if (frame.is_under_way) frame.waiter = waiter;
  return frame.is_under_way;
}

/// The owner of a coroutine's frame, and the base of `Async` and `Generator`.
class FrameOwner {
 public:
  FrameOwner() = default;
  explicit FrameOwner(Frame& frame) : frame_(&frame) {}
  FrameOwner(FrameOwner&& other) noexcept : frame_(std::exchange(other.frame_, nullptr)) {}
  FrameOwner& operator=(FrameOwner&& other) noexcept {
    FrameOwner old(std::move(other));
    std::swap(frame_, old.frame_);
    return *this;
  }
  ~FrameOwner() {
    if (frame_ != nullptr) frame_->handle.destroy();
  }

  explicit operator bool() const { return frame_ != nullptr; }
  friend Frame& frame_of(const FrameOwner& owner) {
    if (owner.frame_ == nullptr) throw_empty();
    return *owner.frame_;
  }

 private:
  [[noreturn]] static void throw_empty();

  Frame* frame_ = nullptr;
};

/// The part of an `Async<T>`'s promise that keeps its result.
template <class T>
struct ResultFrame : Frame {
  template <class U = T>
    requires std::convertible_to<U, T>
  void return_value(U&& value) {
    result.emplace(std::forward<U>(value));
  }
  std::optional<T> result;
};
template <>
struct ResultFrame<void> : Frame {
  static void return_void() {}
};

/// Returns the result of a coroutine that has ended, or throws its exception.
template <class T>
T take_result(Async<T>& coroutine) {
  auto& frame = static_cast<ResultFrame<T>&>(frame_of(coroutine));
  if (frame.error) std::rethrow_exception(frame.error);
  if constexpr (!std::is_void_v<T>) {
    if (!frame.result) throw Error("a coroutine has ended without a co_return");
    return std::move(*frame.result);
  }
}

}  // namespace detail
}  // namespace rlrun

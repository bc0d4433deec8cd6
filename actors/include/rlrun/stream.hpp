// Streams: results that come item by item. docs/coroutines.md is their manual.
#pragma once

#include <rlrun/async.hpp>

#include <iterator>

namespace rlrun {
namespace detail {

FuturePtr next_item(const FuturePtr& stream);
/// Cancels a stream that has not ended. It does nothing if `stream` is null, or in a forked child.
void drop_stream(const FuturePtr& stream) noexcept;

}  // namespace detail

/// The return type of an asynchronous generator: a coroutine that yields items of type `T`, and may
/// also await. Calling an actor method that returns one gives a `Stream<T>`. At each co_yield the
/// actor's other calls may run. If the stream is dropped or cancelled, the coroutine is destroyed
/// at a co_yield.
template <class T>
class [[nodiscard]] Generator : public detail::FrameOwner {
 public:
  struct promise_type : detail::Frame {  // NOLINT(readability-identifier-naming)
    Generator get_return_object() {
      begin(std::coroutine_handle<promise_type>::from_promise(*this));
      return Generator(*this);
    }
    Pause yield_value(const T& value) {
      item = std::addressof(value);
      return {*this};
    }
    Pause yield_value(T&& value) {
      static_assert(!(std::is_aggregate_v<T> && detail::kIsUnsafeTemporary<T>),
                    "rlrun: GCC 12 destroys a temporary struct in co_yield twice; give it a name "
                    "first, and yield that");
      return yield_value(std::as_const(value));
    }
    static void return_void() {}

    const T* item = nullptr;
  };

  /// Runs the generator up to its next item, and returns a copy of the item, or nullopt at the end.
  /// It is for iterating over a generator locally, from another coroutine of the same process.
  Async<std::optional<T>> next() {
    auto& frame = static_cast<promise_type&>(frame_of(*this));
    const detail::Step step{frame};
    if (!frame.handle.done()) co_await step;
    if (frame.error) std::rethrow_exception(frame.error);
    if (frame.handle.done()) co_return std::nullopt;
    co_return std::optional<T>(std::in_place, *frame.item);
  }

 private:
  explicit Generator(detail::Frame& frame) : FrameOwner(frame) {}
};

/// The caller's end of a generator method. Each item arrives once and in order, and the stream ends
/// after the last item or with an error (guarantee C7). It has one reader, and cannot be passed to
/// another process. Dropping it stops the generator.
template <class T>
class Stream {
 public:
  /// The iterator of a range-based for loop, which blocks for each item.
  class Iterator {
   public:
    using value_type = T;
    using difference_type = std::ptrdiff_t;

    explicit Iterator(const Stream& stream) : stream_(&stream) { ++*this; }
    T& operator*() const { return *item_; }
    Iterator& operator++() {
      item_.reset();
      if (auto next = stream_->next().get()) item_.emplace(std::move(*next));
      return *this;
    }
    void operator++(int) { ++*this; }
    bool operator==(std::default_sentinel_t /*end*/) const { return !item_; }

   private:
    const Stream* stream_;
    mutable std::optional<T> item_;
  };

  /// Makes an empty stream; using it throws.
  Stream() = default;
  explicit Stream(detail::FuturePtr stream) : stream_(std::move(stream)) {}
  Stream(Stream&&) noexcept = default;
  Stream& operator=(Stream&& other) noexcept {
    Stream old(std::move(other));
    stream_.swap(old.stream_);
    return *this;
  }
  ~Stream() { detail::drop_stream(stream_); }

  /// Returns a ref to the next item. After the last item, the ref holds nullopt or the call's
  /// error. If the previous ref was dropped unread, or a wait for it was abandoned (for example, it
  /// timed out), that same ref is returned again, so that no item is lost.
  [[nodiscard]] Ref<std::optional<T>> next() const {
    return Ref<std::optional<T>>(detail::next_item(stream_));
  }
  /// Stops the generator if it is still running. Items that have already arrived can still be read;
  /// the read after the last of them fails with `Cancelled`.
  void cancel() const { detail::cancel(stream_); }

  [[nodiscard]] Iterator begin() const { return Iterator(*this); }
  [[nodiscard]] std::default_sentinel_t end() const { return {}; }

 private:
  detail::FuturePtr stream_;
};

template <class T>
struct Codec<Stream<T>> {
  static void write(Writer& /*to*/, const Stream<T>& /*stream*/) {
    static_assert(sizeof(T) == 0, "rlrun: a Stream cannot travel; use a Channel");
  }
  static Stream<T> read(Reader& /*from*/) {
    static_assert(sizeof(T) == 0, "rlrun: a Stream cannot travel; use a Channel");
    return {};
  }
  static detail::TypeSchema type_schema() {
    return detail::schema_with<T>(detail::TypeSchema::Kind::stream);
  }
};

}  // namespace rlrun

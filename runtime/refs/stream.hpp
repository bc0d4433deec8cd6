// The two ends of a stream. A generator call sends its items one by one, and then a final answer
// that ends the stream (guarantee C7).
//
// 1. Items are numbered. The reader accepts only the next number, so the worker may safely resend
//    items after a reconnect.
// 2. The worker keeps each item until the reader has consumed it, and pauses the generator while
//    those items fill the flow-control window. So both ends have bounded memory, and an item's
//    stored objects stay alive.
// 3. The reader reports its progress after each half window, so the worker is never left paused
//    once the reader has consumed every item.
#pragma once

#include <deque>

#include "runtime/refs/future.hpp"

namespace rlrun::refs {

/// The flow-control limits of a stream: the generator pauses once its unconsumed items reach either
/// this count or this size. The size includes the data that the items keep in the object store.
inline constexpr std::size_t kWindowItems = 256;
inline constexpr std::size_t kWindowBytes = std::size_t{4} << 20U;

/// The worker's end of a stream: the items that it has sent, and that are not consumed yet.
class StreamWindow {
 public:
  [[nodiscard]] bool has_room() const {
    return items_.size() < kWindowItems && bytes_ < kWindowBytes;
  }
  /// Keeps a stream item until the reader consumes it, and returns the item's sequence number.
  std::uint64_t add(Value item);
  /// Discards the first `count` items of the stream, which the reader has now consumed.
  void on_consumed(std::uint64_t count);

  [[nodiscard]] const std::deque<Value>& items() const { return items_; }
  /// Returns the sequence number of the oldest item that has not been consumed.
  [[nodiscard]] std::uint64_t first() const { return first_; }

 private:
  std::deque<Value> items_;
  std::uint64_t first_ = 0;
  std::size_t bytes_ = 0;
};

/// The caller's end of a generator call's stream of items. It doubles as the future that completes
/// when the generator finishes or fails. Each item is encoded as a non-empty `std::optional`.
class StreamReader final : public Future {
 public:
  /// Makes a stream that has no item yet. `producer` and `method` must stay alive until it ends.
  static std::shared_ptr<StreamReader> make(Producer& producer, const char* method);
  using Future::Future;

  /// Returns a future for the stream's next item. After the last item, the future holds an empty
  /// `std::optional`, or the generator's error. If the caller abandoned its most recent futures
  /// unread, as at a timeout, those futures are returned again in order, so no item is lost.
  FuturePtr next();

  /// A stream item is received in two steps. `admit` counts it on arrival. `add` makes it readable,
  /// once the daemon has recorded this process's holds on the objects in it. Items must be added in
  /// order of arrival.
  void admit() { ++admitted_; }
  void add(Value item);
  /// Returns how many items have arrived, which is also the index of the next item.
  [[nodiscard]] std::uint64_t admitted() const { return admitted_; }
  [[nodiscard]] std::uint64_t consumed() const { return consumed_; }

 private:
  /// Supplies the description that diagnostics print when a caller waits for one stream item. It
  /// reuses the description of the whole stream.
  struct Reads final : Producer {
    explicit Reads(const StreamReader& whole) : stream(whole) {}
    [[nodiscard]] std::string describe() const override { return stream.producer_->describe(); }
    const StreamReader& stream;
  };

  void serve();

  Reads read_producer_{*this};
  std::deque<Value> items_;
  /// The futures that the caller has requested, and whose stream items have not arrived yet.
  std::deque<FuturePtr> reads_;
  /// The futures that `next` has returned, and that the caller has possibly not read yet.
  std::deque<FuturePtr> handed_out_;
  std::uint64_t admitted_ = 0;
  std::uint64_t consumed_ = 0;
  std::size_t unreported_items_ = 0;
  std::size_t unreported_bytes_ = 0;
};

}  // namespace rlrun::refs

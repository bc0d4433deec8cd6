// The two ends of a stream: the items of a call, which come before its answer (guarantee C7).
//
// 1. Items are numbered. The reader's end takes only the next number, so the worker may send an
//    item again after a broken link.
// 2. The worker keeps each item until the reader has consumed it, and makes no more while it keeps
//    a whole window. So both ends have bounded memory, and an item's objects are always held.
// 3. The reader reports after each half window, so a reader that has consumed all always leaves
//    the worker room.
#pragma once

#include <deque>

#include "runtime/refs/future.hpp"

namespace rlrun::refs {

/// The size of a stream's window. It is full at either limit. The bytes include stored objects.
inline constexpr std::size_t kWindowItems = 256;
inline constexpr std::size_t kWindowBytes = std::size_t{4} << 20U;

/// The worker's end of a stream: the items that it has sent, and that are not consumed yet.
class StreamWindow {
 public:
  [[nodiscard]] bool has_room() const {
    return items_.size() < kWindowItems && bytes_ < kWindowBytes;
  }
  /// Adds an item, and returns its number.
  std::uint64_t add(Value item);
  /// Drops the items whose numbers are below `count`.
  void on_consumed(std::uint64_t count);

  [[nodiscard]] const std::deque<Value>& items() const { return items_; }
  /// Returns the number of the first of `items`.
  [[nodiscard]] std::uint64_t first() const { return first_; }

 private:
  std::deque<Value> items_;
  std::uint64_t first_ = 0;
  std::size_t bytes_ = 0;
};

/// The reader's end of a stream. As a future, it stands for the call's answer, which ends the
/// stream. Each item is an encoded `std::optional` that has a value.
class StreamReader final : public Future {
 public:
  /// Makes a stream that has no item yet. The arguments are those of a pending `Future`.
  static std::shared_ptr<StreamReader> make(Producer& producer, const char* method);
  using Future::Future;

  /// Returns a future of the next item. After the last one, that is an empty `std::optional` or the
  /// call's failure. If the previous future was passed over, it is returned again, so that a wait
  /// which timed out loses no item.
  FuturePtr next();

  /// Counts an item that has arrived. `add` must follow, in order, when the reader may have it.
  void admit() { ++admitted_; }
  void add(Value item);
  /// Returns how many items have arrived, which is the number of the next.
  [[nodiscard]] std::uint64_t admitted() const { return admitted_; }
  [[nodiscard]] std::uint64_t consumed() const { return consumed_; }

 private:
  /// The producer of the futures that `next` returns. It describes the call's own producer.
  struct Reads final : Producer {
    explicit Reads(const StreamReader& whole) : stream(whole) {}
    [[nodiscard]] std::string describe() const override { return stream.producer_->describe(); }
    const StreamReader& stream;
  };

  void serve();

  Reads read_producer_{*this};
  std::deque<Value> items_;
  std::deque<FuturePtr> reads_;  ///< The futures from `next` that wait for an item.
  FuturePtr last_read_;
  std::uint64_t admitted_ = 0;
  std::uint64_t consumed_ = 0;
  std::size_t unreported_items_ = 0;
  std::size_t unreported_bytes_ = 0;
};

}  // namespace rlrun::refs

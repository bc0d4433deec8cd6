#include "runtime/refs/stream.hpp"

#include <utility>

namespace rlrun::refs {
namespace {

/// Returns the size of an item for flow control. The worker and the reader compute the same number.
std::size_t size_in_window(const Value& item) {
  std::size_t size = item.object ? item.object->size : item.bytes.size();
  for (const FuturePtr& ref : item.refs) size += size_in_window(ref->value());
  return size;
}

/// Returns whether the caller asked for a stream item but never read it. That happens when the wait
/// for the item ends early, as at a timeout, or when user code drops the item's future unread.
bool is_left_unread(const FuturePtr& read) {
  const long streams_own = read->settled() ? 1 : 2;
  return read->failure() == nullptr &&
         (read->use == Future::Use::given_up ||
          (read->use == Future::Use::none && read.use_count() == streams_own));
}

}  // namespace

std::uint64_t StreamWindow::add(Value item) {
  bytes_ += size_in_window(item);
  items_.push_back(std::move(item));
  return first_ + items_.size() - 1;
}

void StreamWindow::on_consumed(std::uint64_t count) {
  for (; first_ < count && !items_.empty(); ++first_, items_.pop_front()) {
    bytes_ -= size_in_window(items_.front());
  }
}

std::shared_ptr<StreamReader> StreamReader::make(Producer& producer, const char* method) {
  auto stream = std::make_shared<StreamReader>(producer, method);
  stream->on_settled([stream] { stream->serve(); });
  return stream;
}

FuturePtr StreamReader::next() {
  while (!handed_out_.empty() && handed_out_.back()->failure() != nullptr) handed_out_.pop_back();
  auto again = handed_out_.end();
  while (again != handed_out_.begin() && is_left_unread(*std::prev(again))) --again;
  if (again != handed_out_.end()) {
    (*again)->use = Use::none;
    return *again;
  }
  while (!handed_out_.empty() &&
         (handed_out_.back()->use == Use::read || handed_out_.front().use_count() == 1)) {
    handed_out_.pop_front();
  }
  FuturePtr read = std::make_shared<Future>(read_producer_, method_);
  handed_out_.push_back(read);
  reads_.push_back(read);
  serve();
  return read;
}

void StreamReader::add(Value item) {
  if (settled()) return;
  items_.push_back(std::move(item));
  serve();
}

void StreamReader::serve() {
  while (!reads_.empty() && (!items_.empty() || settled())) {
    const FuturePtr read = std::move(reads_.front());
    reads_.pop_front();
    if (read->settled()) continue;  // Skip a read that was cancelled, so that it consumes no item.
    if (items_.empty()) {
      failure() != nullptr ? read->fail(*failure()) : read->resolve({std::string(1, '\0')});
      continue;
    }
    Value item = std::move(items_.front());
    items_.pop_front();
    ++consumed_;
    unreported_bytes_ += size_in_window(item);
    if (++unreported_items_ >= kWindowItems / 2 || unreported_bytes_ >= kWindowBytes / 2) {
      unreported_items_ = unreported_bytes_ = 0;
      if (!settled()) producer_->on_consumed(request_id_, consumed_);
    }
    read->resolve(std::move(item));
  }
}

}  // namespace rlrun::refs

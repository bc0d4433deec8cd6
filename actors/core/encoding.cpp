#include <rlrun/codec.hpp>

#include "actors/core/access.hpp"
#include "actors/core/store_client.hpp"
#include "base/text.hpp"

namespace rlrun {

void Writer::write_ref(detail::FuturePtr ref, bool needed) {
  detail::checked(ref).use.store(refs::Future::Use::read, std::memory_order_relaxed);
  const auto index = static_cast<std::uint32_t>(refs_.size());
  write(index);
  refs_.push_back(std::move(ref));
  if (needed) needed_.push_back(index);
}

void Writer::write_as_buffer(std::span<const std::byte> bytes) {
  write_ref(std::make_shared<refs::Future>(detail::copy_into_store(bytes)));
  stored_ += bytes.size();
}

void detail::Level::throw_too_deep() {
  throw Error("containers nest deeper than the limit of " + std::to_string(kMax));
}

void Reader::throw_cut_short() {
  throw Error("a value is shorter than its type; do its codec's write and read agree?");
}

void Reader::throw_left_over() const {
  throw Error("a value is " + std::to_string(rest_.size()) +
              " bytes longer than its type; do its codec's write and read agree?");
}

std::size_t Reader::read_count(std::size_t each) {
  const auto count = read<std::uint64_t>();
  if (each > 0 && count > rest_.size() / each) throw_cut_short();
  return count;
}

detail::FuturePtr Reader::read_ref() {
  const auto index = read<std::uint32_t>();
  if (index >= value_->refs.size()) throw_cut_short();
  return value_->refs[index];
}

Reader Reader::follow_ref() {
  const detail::FuturePtr ref = read_ref();
  if (const Failure* failure = ref->failure()) failure->raise();
  return detail::Access::reader_of(ref->value(), deadline_);
}

namespace detail {

refs::Value Access::value_of(Writer&& encoded) {
  refs::Value value = encoded.bytes_.size() > refs::kMaxInlineBytes
                          ? copy_into_store(bytes_of(encoded.bytes_))
                          : refs::Value{std::move(encoded.bytes_)};
  value.refs = std::move(encoded.refs_);
  return value;
}

caller::Call Access::call_of(Writer&& arguments) {
  caller::Call call{.needed = std::move(arguments.needed_), .stored = arguments.stored_};
  call.arguments = value_of(std::move(arguments));
  return call;
}

Writer Access::writer_of(std::string bytes, std::vector<FuturePtr> refs,
                         std::vector<std::uint32_t> needed, std::size_t stored) {
  Writer writer;
  writer.bytes_ = std::move(bytes);
  writer.refs_ = std::move(refs);
  writer.needed_ = std::move(needed);
  writer.stored_ = stored;
  return writer;
}

Reader Access::reader_of(const refs::Value& value, TimePoint deadline) {
  Reader reader;
  reader.value_ = &value;
  reader.deadline_ = deadline;
  reader.rest_ = bytes_of(value.bytes);
  if (value.object) {
    const auto view = view_of(value.object, deadline);
    reader.rest_ = view->mapping.bytes();
    reader.view_ = view;
  }
  return reader;
}

refs::Future& checked(const FuturePtr& future) {
  if (!future) throw Error("this Ref is empty: it was never assigned, or was moved from");
  return *future;
}

}  // namespace detail
}  // namespace rlrun

// Conversions between the public `Writer` and `Reader` and the runtime's `refs::Value`.
#pragma once

#include <rlrun/encoding.hpp>

#include "runtime/caller/call.hpp"

namespace rlrun::detail {

/// Gives the library access to the private members of `Writer` and `Reader`. Do not hold the event
/// loop's lock when calling its conversions, since they may use the object store.
struct Access {
  /// Returns the encoded value. One larger than `refs::kMaxInlineBytes` goes into the object store.
  static refs::Value value_of(Writer&& encoded);
  /// Returns a call in which only the arguments are filled in.
  static caller::Call call_of(Writer&& arguments);

  /// Returns a reader for `value`, which must outlive it.
  static Reader reader_of(const refs::Value& value, TimePoint deadline);
  static const std::string& encoded_by(const Writer& writer) { return writer.bytes_; }
  static std::span<const std::byte> rest_of(const Reader& reader) { return reader.rest_; }
  static TimePoint deadline_of(const Reader& reader) { return reader.deadline_; }
};

/// Returns `*future`. Throws if the pointer is null, as it is in a default-constructed ref.
refs::Future& checked(const FuturePtr& future);

/// Updates `future` after a wait for only some of several futures, such as `when_any`. If
/// `has_won`, the wait selected this future and the caller is about to read it. Otherwise the
/// caller has stopped waiting for it.
inline void mark_race_end(const FuturePtr& future, bool has_won) {
  using enum refs::Future::Use;
  if (future->use != read) future->use = has_won ? none : given_up;
}

}  // namespace rlrun::detail

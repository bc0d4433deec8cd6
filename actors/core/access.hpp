// Conversions between the public `Writer` and `Reader` and the runtime's `refs::Value`.
#pragma once

#include <rlrun/encoding.hpp>

#include "runtime/caller/call.hpp"

namespace rlrun::detail {

/// The friend of `Writer` and `Reader` that gives the library access to their private members. Its
/// conversions may use the object store, so the event loop's lock must not be held.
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

/// Records the outcome, for one future, of a wait for only some of several futures. The caller is
/// about to read it if `has_won`, and has otherwise stopped waiting for it.
inline void mark_race_end(const FuturePtr& future, bool has_won) {
  using enum refs::Future::Use;
  if (future->use != read) future->use = has_won ? none : given_up;
}

}  // namespace rlrun::detail

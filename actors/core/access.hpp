// Conversions between the public `Writer` and `Reader` and the runtime's `refs::Value`.
#pragma once

#include <rlrun/encoding.hpp>

#include "runtime/caller/call.hpp"

namespace rlrun::detail {

/// The friend through which the library reaches into `Writer` and `Reader`. The conversions may use
/// the object store, so the loop's lock must not be held.
struct Access {
  /// Returns the encoded value. More than `refs::kMaxInlineBytes` goes into the object store.
  static refs::Value value_of(Writer&& encoded);
  /// Returns a call in which only the arguments are filled in.
  static caller::Call call_of(Writer&& arguments);

  /// Returns a reader for `value`, which must outlive it.
  static Reader reader_of(const refs::Value& value, TimePoint deadline);
  static const std::string& encoded_by(const Writer& writer) { return writer.bytes_; }
  static std::span<const std::byte> rest_of(const Reader& reader) { return reader.rest_; }
  static TimePoint deadline_of(const Reader& reader) { return reader.deadline_; }
};

/// Returns `*future`. Throws if it is null, as that of a default-constructed ref is.
refs::Future& checked(const FuturePtr& future);

}  // namespace rlrun::detail

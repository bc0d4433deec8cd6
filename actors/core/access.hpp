// Between the public `Writer` and `Reader` and the runtime's values.
#pragma once

#include <rlrun/encoding.hpp>

#include "runtime/caller/call.hpp"

namespace rlrun::detail {

/// These may use the store, so the lock must not be held.
struct Access {
  /// Many bytes go into the store.
  static refs::Value value_of(Writer&& encoded);
  /// Has the arguments, and nothing else yet.
  static caller::Call call_of(Writer&& arguments);

  /// `value` must outlive the reader.
  static Reader reader_of(const refs::Value& value, TimePoint deadline);
  static const std::string& encoded_by(const Writer& writer) { return writer.bytes_; }
  static std::span<const std::byte> rest_of(const Reader& reader) { return reader.rest_; }
  static TimePoint deadline_of(const Reader& reader) { return reader.deadline_; }
};

/// Throws for the future of a default-constructed ref.
refs::Future& checked(const FuturePtr& future);

}  // namespace rlrun::detail

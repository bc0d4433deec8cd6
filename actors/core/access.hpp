// Converts between the public serialization classes (`Writer`, `Reader`) and the runtime's internal
// representation of a serialized value.
#pragma once

#include <rlrun/encoding.hpp>

#include "runtime/caller/call.hpp"

namespace rlrun::detail {

/// Gives the library access to the private members of the serializers `Writer` and `Reader`. Do not
/// hold the event loop's lock when calling these functions, since they may use the object store.
struct Access {
  /// Returns the serialized data as a runtime value. Data above the inline size limit is put in the
  /// object store.
  static refs::Value value_of(Writer&& encoded);
  /// Returns a remote-call request that holds the serialized arguments. Its other fields are unset.
  static caller::Call call_of(Writer&& arguments);

  /// Returns a serializer that holds bytes which were encoded elsewhere. `needed` and `stored` are
  /// as in `caller::Call`.
  static Writer writer_of(std::string bytes, std::vector<FuturePtr> refs,
                          std::vector<std::uint32_t> needed, std::size_t stored);
  static void prepend(Writer& writer, const std::string& bytes) { writer.bytes_.insert(0, bytes); }

  /// Returns a deserializer for `value`. The value must outlive the deserializer.
  static Reader reader_of(const refs::Value& value, TimePoint deadline);
  static const std::string& encoded_by(const Writer& writer) { return writer.bytes_; }
  static std::span<const std::byte> rest_of(const Reader& reader) { return reader.rest_; }
  static TimePoint deadline_of(const Reader& reader) { return reader.deadline_; }
};

/// Dereferences the future of an object ref. Throws if the ref is empty (default-constructed).
refs::Future& checked(const FuturePtr& future);

/// Records how a wait for several futures, such as `when_any`, ended for one of them. If `has_won`,
/// the wait selected this future, and the caller is about to read it. Otherwise the future is
/// marked as abandoned. A future that was already read is left unchanged.
inline void mark_race_end(const FuturePtr& future, bool has_won) {
  using enum refs::Future::Use;
  if (future->use != read) future->use = has_won ? none : given_up;
}

}  // namespace rlrun::detail

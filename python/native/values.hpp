// Encoded values and their futures. Python sees a value as its bytes and the futures of its refs.
#pragma once

#include <rlrun/encoding.hpp>

#include "python/native/bindings.hpp"
#include "runtime/refs/future.hpp"

namespace rlrun::python {

/// One reference to a future. Each counts as a ref of its own when a wait for it is abandoned.
struct Future {
  refs::FuturePtr shared;
  /// The size of the buffers that were copied into the store for this future alone.
  std::size_t stored = 0;
};
using Futures = std::vector<Future>;

/// Thrown for a call that threw, in place of a `RemoteError`, which has only the text.
struct RemoteFailure {
  Failure failure;
};

std::vector<refs::FuturePtr> shared_of(const Futures& futures);
Writer writer_of(const nb::bytes& data, const Futures& refs,
                 std::vector<std::uint32_t> needed = {});
/// Makes a value, in the store if it is large. Call it in the scope of a `Blocking`.
refs::Value value_of(std::span<const std::byte> data, const Futures& refs);
/// Returns a value's bytes and refs, after fetching it if it is on another node.
nb::tuple contents_of(const refs::Value& value, TimePoint deadline = kNever);

inline std::span<const std::byte> span_of(const nb::bytes& data) {
  return {static_cast<const std::byte*>(data.data()), data.size()};
}

}  // namespace rlrun::python

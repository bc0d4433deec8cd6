#include <rlrun/stream.hpp>

#include "actors/core/process.hpp"

namespace rlrun::detail {

FuturePtr next_item(const FuturePtr& stream) {
  if (!stream) throw Error("this Stream is empty: it was never assigned, or was moved from");
  const link::Lock lock = Process::get().loop.lock();
  return static_cast<refs::StreamReader&>(*stream).next();
}

void drop_stream(const FuturePtr& stream) noexcept {
  if (stream && !stream->settled() && !Process::get().loop.is_forked_copy()) cancel(stream);
}

}  // namespace rlrun::detail

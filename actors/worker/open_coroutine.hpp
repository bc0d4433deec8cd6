#pragma once

#include "actors/core/registry.hpp"
#include "runtime/coroutines/strand.hpp"
#include "runtime/worker/inbox.hpp"

namespace rlrun::detail {

/// An unfinished call of a coroutine or generator method. The base class ensures that the
/// coroutines within one such call never run in parallel.
struct OpenCoroutine : coroutines::Strand {
  OpenCoroutine(coroutines::RunQueue& queue, worker::Inbox& from, worker::OpenCall& open,
                const Callable& called)
      : Strand(queue), inbox(from), call(open), method(called) {}

  worker::Inbox& inbox;
  worker::OpenCall& call;
  const Callable& method;
  /// The id that identifies this call in the worker's call statistics.
  std::uint32_t lane = 0;
  EncodedLater root;
  std::list<OpenCoroutine>::iterator position;
};

}  // namespace rlrun::detail

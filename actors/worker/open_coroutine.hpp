#pragma once

#include "actors/core/registry.hpp"
#include "runtime/coroutines/strand.hpp"
#include "runtime/worker/inbox.hpp"

namespace rlrun::detail {

/// An unfinished call of a coroutine or generator method. Its base class `Strand` ensures that the
/// call's coroutines never run in parallel.
struct OpenCoroutine : coroutines::Strand {
  OpenCoroutine(coroutines::RunQueue& queue, worker::Inbox& from, worker::OpenCall& open,
                const Callable& called)
      : Strand(queue), inbox(from), call(open), method(called) {}

  worker::Inbox& inbox;
  worker::OpenCall& call;
  const Callable& method;
  /// The number under which `worker::Activity` tracks this call for its statistics.
  std::uint32_t lane = 0;
  EncodedLater root;
  std::list<OpenCoroutine>::iterator position;
};

}  // namespace rlrun::detail

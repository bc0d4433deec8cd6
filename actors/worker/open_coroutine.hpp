#pragma once

#include "actors/core/registry.hpp"
#include "runtime/coroutines/strand.hpp"
#include "runtime/worker/inbox.hpp"

namespace rlrun::detail {

/// An open call of a coroutine or a generator. It is the strand in which that call's code runs.
struct OpenCoroutine : coroutines::Strand {
  OpenCoroutine(coroutines::RunQueue& queue, worker::Inbox& from, worker::OpenCall& open,
                const Callable& called)
      : Strand(queue), inbox(from), call(open), method(called) {}

  worker::Inbox& inbox;
  worker::OpenCall& call;
  const Callable& method;
  std::uint32_t lane = 0;  ///< The call's number in `worker::Activity`.
  EncodedLater root;
  std::list<OpenCoroutine>::iterator position;
};

}  // namespace rlrun::detail

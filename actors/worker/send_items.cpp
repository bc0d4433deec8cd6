// The worker's side of a stream: it runs a generator, and sends what it yields.
#include "actors/core/access.hpp"
#include "actors/core/call_context.hpp"
#include "actors/core/process.hpp"
#include "actors/worker/open_coroutine.hpp"

namespace rlrun::detail {
namespace {

/// Sends one item that a generator has yielded. Returns null if the generator may continue at once,
/// or else a future that the generator must await before it continues.
FuturePtr emit(OpenCoroutine& stream, Writer encoded) try {
  refs::Value item = Access::value_of(std::move(encoded));
  const link::Lock lock = Process::get().loop.lock();
  return stream.inbox.emit(stream.call, std::move(item));
} catch (...) {
  throw CannotWrite{std::current_exception()};
}

}  // namespace

Async<void> send_items(Frame& generator, Writer (*encode_item)(const Frame&)) {
  auto& stream = static_cast<OpenCoroutine&>(*this_call.strand);
  const Step step{generator};
  for (;;) {
    co_await step;
    if (generator.error) std::rethrow_exception(generator.error);
    if (generator.handle.done()) co_return;
    const FuturePtr room = emit(stream, encode_item(generator));
    // Suspend even if the stream has room for more items. Otherwise a generator whose reader keeps
    // up would starve the actor's other calls.
    const Futures turn{.futures = {&room, room ? 1U : 0U}};
    co_await turn;
    if (room && room->failure() != nullptr) {
      throw CannotWrite{std::make_exception_ptr(Error(room->failure()->text))};
    }
  }
}

}  // namespace rlrun::detail

// The calls that a Python worker has in progress. Python code pulls them from here, since an
// asyncio loop must own its thread.
//
// 1. `next` gives a new call, or one that was suspended and has been woken: by its cancellation, or
//    by room in its stream. It alternates between the two kinds.
// 2. A call is running on the thread that got it until it is suspended or finished. Only running
//    calls are blamed for a death.
#pragma once

#include <deque>

#include "actors/worker/call_server.hpp"
#include "python/native/values.hpp"

namespace rlrun::python {

/// One call in progress. The event loop's lock guards all but `is_cancelled`.
struct CallState final : coroutines::Suspendable {
  [[nodiscard]] std::string describe() const override;

  worker::OpenCall* open = nullptr;  ///< Null once the call has finished.
  refs::Value arguments;
  std::uint32_t lane = 0;
  std::atomic<bool> is_cancelled = false;
  std::optional<coroutines::CancelScope::Listener> on_cancel;
  bool wants_wake = false;
  bool is_queued = false;
  refs::FuturePtr room;  ///< What the last item of its stream has to wait for, if anything.
};

/// Python's reference to a call.
struct Call {
  std::shared_ptr<CallState> state;
  /// The number of the call's declaration, or -1 if the call is not new but has been woken.
  int method = -1;
};

class OpenCalls {
 public:
  explicit OpenCalls(detail::CallServer& server) : server_(server) {}

  /// Returns the next call to run. Returns nothing after `timeout`, or once `watched_fd` is
  /// readable.
  std::optional<Call> next(std::optional<double> timeout, int watched_fd);
  /// Returns whether the last `next` found its `watched_fd` readable.
  [[nodiscard]] bool was_readable() const { return was_readable_; }
  [[nodiscard]] std::string declaration(int method) const;

  /// Marks the call as running on this thread. Returns false if it is already, or has finished.
  bool resume(CallState& call);
  void suspend(const std::shared_ptr<CallState>& call);
  /// Sends an item of the call's stream, and returns whether there is room for another. The call is
  /// woken once there is, if there is none now or if `always_wakes`.
  bool emit(const std::shared_ptr<CallState>& call, refs::Value item, bool always_wakes);
  void finish(CallState& call, refs::Outcome outcome, Blocking& blocking);

 private:
  struct Declaration {
    std::string name;
    std::string bytes;
    bool streams = false;
  };

  void await_work(link::Lock& lock, Duration timeout);
  std::optional<Call> start_call();
  int number_of(const worker::IncomingCall& call);
  void wake(const std::shared_ptr<CallState>& call);
  CallId& own_slot();

  detail::CallServer& server_;
  link::Loop& loop_ = server_.process.loop;
  std::deque<Declaration> declarations_;
  std::map<std::uint64_t, int> numbers_by_hash_;
  /// The calls in progress, by their lane in the worker's activity.
  std::deque<std::shared_ptr<CallState>> lanes_;
  std::size_t open_count_ = 0;
  std::deque<std::shared_ptr<CallState>> woken_;
  bool has_just_woken_ = false;
  TimePoint last_read_{};
  enum class Watch { off, waiting, readable };
  Watch watch_ = Watch::off;
  bool was_readable_ = false;
};

}  // namespace rlrun::python

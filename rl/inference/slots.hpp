// The queue of requests for one inference server.
//
// A server takes its requests in their order of arrival. So the proxy sends it only as many as fill
// its slots, and some more that it can start at once. The others wait here, by priority.
#pragma once

#include <rlrun/promise.hpp>

#include <map>

#include "base/clock.hpp"

namespace rlrun::rl {

/// Admits requests to a server by priority. It is not thread-safe, since the proxy's coroutines
/// share one thread.
class Slots {
 public:
  explicit Slots(std::int64_t count) : count_(count) {}

  /// One request's place in the queue, and then in the server.
  class Ticket {
   public:
    /// The lowest priority goes first.
    Ticket(Slots& slots, long priority);
    Ticket(const Ticket&) = delete;
    ~Ticket();

    /// Returns a ref that is ready once the request may be sent.
    [[nodiscard]] Ref<void> admission() const { return admission_.ref(); }
    /// Returns for which share of the time since its admission the request has had a slot, if all
    /// admitted requests take equal turns.
    [[nodiscard]] double share() const;

   private:
    friend Slots;

    Slots& slots_;
    std::multimap<long, Ticket*>::iterator place_;
    Promise<> admission_;
    /// The time of the admission, by the real clock and by that of the slots.
    std::optional<std::pair<TimePoint, double>> admitted_at_;
  };

 private:
  void admit();
  /// Returns a time that runs slower while the server has more requests than slots.
  double clock();

  std::int64_t count_;
  std::int64_t admitted_ = 0;
  std::multimap<long, Ticket*> waiting_;
  double clock_ = 0;
  TimePoint clock_read_at_ = steady_now();
};

}  // namespace rlrun::rl

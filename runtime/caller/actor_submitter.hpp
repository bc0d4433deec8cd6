// Submits one process's calls to one actor: it queues, sends and retries them, and settles their
// futures.
//
// 1. Calls are sent in the order they were made. A call whose arguments are still pending blocks
//    the later ones (guarantee C1).
// 2. Only the head declares an actor dead. A broken link fails no call until it has stayed broken
//    for `Context::patience`.
// 3. Answers that the actor gave before it died are delivered before the death is handled.
// 4. A call is resent after a restart only if the actor has `retry` (guarantee C3) and, for a
//    generator, no item has arrived yet (guarantee C7). The call keeps its request number, so an
//    actor that was restored from a snapshot recognizes a duplicate.
#pragma once

#include <deque>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "runtime/caller/actor_connection.hpp"

namespace rlrun::caller {

class ActorSubmitter final : ActorConnection::Owner,
                             public refs::Producer,
                             public std::enable_shared_from_this<ActorSubmitter> {
 public:
  ActorSubmitter(Context& context, ActorId actor, std::string name);

  void submit(Call call);
  void on_state(wire::ActorState::Reader state);
  /// Treats the actor as permanently dead without a report from the head, as when the head is lost.
  void on_end(const Failure& why);
  /// Registers the actor pool to notify whenever the actor can take another call, or has ended.
  void report_to(Pool* pool) { pool_ = pool; }
  /// Rejects new calls, and runs `done` once the outstanding ones are answered.
  void retire(Action done);
  /// Settles `result` when the actor ends. If the actor is a service whose external program has
  /// exited successfully, `result` succeeds. Otherwise it fails with the cause of death.
  void await_end(refs::FuturePtr result);
  /// Resolves the future `result` once the actor is alive, or fails it if the actor ends first.
  void await_alive(refs::FuturePtr result);
  void on_cancelled(std::uint64_t request_id) override;
  void on_consumed(std::uint64_t request_id, std::uint64_t count) override;

  [[nodiscard]] ActorId actor() const { return actor_; }
  [[nodiscard]] std::string describe() const override;
  /// Returns the running actor's incarnation (its restart count), or nothing if it is not running,
  /// so far as this process knows.
  [[nodiscard]] std::optional<int> incarnation() const;
  /// Returns the address of the actor's worker, if it is running.
  [[nodiscard]] const std::optional<Address>& address() const { return state_.address; }
  /// Returns the network address at which the running actor serves requests, if it is a service.
  [[nodiscard]] const Address& endpoint() const { return state_.endpoint; }
  /// Returns whether the actor could start a call of the given kind at once, assuming that this
  /// process is its only caller. The actor must be below its limit of concurrent calls
  /// (`max_open_calls`). A call that is not a coroutine also needs a free thread.
  [[nodiscard]] bool is_free_for(Method::Kind kind) const;
  [[nodiscard]] std::size_t unanswered() const { return sent_.size() + queued_.size(); }
  [[nodiscard]] bool is_recalled() const { return state_.recalled; }
  [[nodiscard]] bool retries() const { return state_.retry; }
  [[nodiscard]] bool was_alive() const { return was_alive_; }
  [[nodiscard]] const std::optional<Failure>& end() const { return state_.end; }
  /// Returns the total size, in bytes, of the calls that have not been answered yet.
  [[nodiscard]] std::size_t weight() const { return weight_; }

 private:
  /// The actor's state, as the head last reported it.
  struct State {
    int incarnation = 0;
    std::optional<Address> address{};  ///< The actor's address, set only while it is alive.
    std::optional<Failure> end{};
    std::string last_death{};
    std::string waits_for{};
    std::vector<CallId> blamed{};
    bool blamed_are_overdue = false;
    std::string unsent_answers{};
    bool retry = false;
    bool snapshot = false;
    std::size_t concurrency = 1;
    std::size_t max_open_calls = 1;
    bool recalled = false;
    Address endpoint{};
    bool finished = false;
  };

  struct Delivery {
    Action deliver;
    bool is_ready = false;
  };

  void on_message(wire::Reader message) override;
  void on_broken() override;
  void on_resumed() override;
  void on_given_up(const Failure& why) override;
  [[nodiscard]] std::vector<std::uint64_t> awaited() const override;
  std::weak_ptr<const void> lifetime() override { return weak_from_this(); }

  void record(std::uint64_t request, refs::Value value);
  void on_stream_message(const Call& call, wire::Reader message);
  /// Defers `deliver` until `holds` are recorded, and earlier deliveries are made. If the actor
  /// dies in the meantime, `deliver` still runs before the death is handled.
  void after_recording(const refs::HoldList& holds, Action deliver);
  [[nodiscard]] Failure failure_in(wire::Reader answer, const Call& call) const;
  /// `count_in` adds a call to the running totals of unanswered calls (their size in bytes, and the
  /// number that are not coroutines). `count_out` subtracts a call from those totals.
  void count_in(const Call& call);
  void count_out(const Call& call);
  /// Stops tracking a sent call that has been answered, and returns the future for its result.
  refs::FuturePtr take_answered(std::uint64_t request);

  void learn(State state);
  void adopt_if_drained();
  void adopt(State state);
  /// Settles the calls whose answers the dead process had not sent yet.
  void take_unsent_answers(std::string_view log);
  void after_death(std::map<std::uint64_t, Call> unanswered);
  void pump();
  /// Tries to send a queued call. Returns true if the call was sent or has failed, and false if it
  /// must stay in the queue.
  bool dispatch(Call& call);
  void send(Call call);
  [[nodiscard]] bool takes_calls() const;
  void fail(const Call& call, const Failure& why);
  [[nodiscard]] Failure restarted() const;

  Context& context_;
  ActorId actor_;
  std::string name_;
  State state_;
  /// The actor's new state, which the head reported after the actor died. It replaces `state_` once
  /// the messages that had already arrived from the dead process are handled.
  std::optional<State> next_state_;
  bool was_alive_ = false;
  Pool* pool_ = nullptr;
  TimePoint first_call_{};
  bool retired_ = false;
  Action on_drained_;
  std::vector<refs::FuturePtr> awaiting_end_;
  std::vector<refs::FuturePtr> awaiting_life_;

  ActorConnection connection_{context_, *this};
  /// Whether the worker is still running a call that has exceeded its time limit.
  bool stuck_ = false;
  /// The replies that wait for this process's holds on the objects in them to be recorded.
  std::list<Delivery> recording_;
  std::deque<Call> queued_;
  std::map<std::uint64_t, Call> sent_;
  std::uint64_t last_request_ = 0;
  std::size_t weight_ = 0;
  std::size_t plain_calls_ = 0;  ///< How many of the unanswered calls are not coroutines.
  bool awaits_arguments_ = false;
};

}  // namespace rlrun::caller

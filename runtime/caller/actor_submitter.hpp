// Submits one process's calls to one actor: it queues, sends and retries them, and settles their
// futures.
//
// 1. Calls are sent in the order they were made; one that waits for an argument holds back the
//    rest (guarantee C1).
// 2. Only the head declares a death. A broken link by itself fails nothing until `patience` is out.
// 3. Answers that arrived before a death are delivered before it is acted on.
// 4. A call goes to a second incarnation only if its actor has `retry` (guarantee C3), and no item of its
//    stream has arrived (guarantee C7). It keeps its number, by which a snapshot knows it.
#pragma once

#include <deque>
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
  /// Makes the submitter notify `pool` when the actor has room for another call, or has ended.
  void report_to(Pool* pool) { pool_ = pool; }
  /// Rejects new calls, and runs `done` once the outstanding ones are answered.
  void retire(Action done);
  /// Settles `result` when the actor ends: with an error, unless it is a service that has finished.
  void await_end(refs::FuturePtr result);
  /// Settles `result` when the actor is alive, or fails it if the actor ends first.
  void await_alive(refs::FuturePtr result);
  void on_cancelled(std::uint64_t request_id) override;
  void on_consumed(std::uint64_t request_id, std::uint64_t count) override;

  [[nodiscard]] ActorId actor() const { return actor_; }
  [[nodiscard]] std::string describe() const override;
  /// Returns the incarnation that is alive, so far as this process knows.
  [[nodiscard]] std::optional<int> incarnation() const;
  /// Returns the address of the live incarnation, if the actor is a service.
  [[nodiscard]] const Address& endpoint() const { return state_.endpoint; }
  /// Returns whether the actor could start a call of that kind now, if this process were its only
  /// caller. A plain call needs a thread, and a coroutine only room among the open calls.
  [[nodiscard]] bool is_free_for(Method::Kind kind) const;
  [[nodiscard]] std::size_t unanswered() const { return sent_.size() + queued_.size(); }
  [[nodiscard]] bool is_recalled() const { return state_.recalled; }
  [[nodiscard]] bool retries() const { return state_.retry; }
  [[nodiscard]] bool was_alive() const { return was_alive_; }
  [[nodiscard]] const std::optional<Failure>& end() const { return state_.end; }
  /// Returns the total `Call::weight` of the unanswered calls.
  [[nodiscard]] std::size_t weight() const { return weight_; }

 private:
  /// The actor's state, as the head last reported it.
  struct State {
    int incarnation = 0;
    std::optional<Address> address{};  ///< Set while the actor is alive.
    std::optional<Failure> end{};
    std::string last_death{};
    std::string waits_for{};
    std::vector<CallId> blamed{};
    bool blamed_are_overdue = false;
    bool retry = false;
    bool snapshot = false;
    std::size_t concurrency = 1;
    std::size_t max_open_calls = 1;
    bool recalled = false;
    Address endpoint{};
    bool finished = false;
  };

  void on_message(wire::Reader message) override;
  void on_broken() override;
  void on_resumed() override;
  void on_given_up(const Failure& why) override;
  [[nodiscard]] std::vector<std::uint64_t> awaited() const override;
  std::weak_ptr<const void> lifetime() override { return weak_from_this(); }

  void record(std::uint64_t request, refs::Value value);
  void on_stream_message(const Call& call, wire::Reader message);
  /// Runs `deliver` once the head has recorded the holds that were taken so far. A death is acted
  /// on only after that.
  void after_recording(Action deliver);
  [[nodiscard]] Failure failure_in(wire::Reader answer, const Call& call) const;
  /// These two keep `weight_` and `plain_calls_` up to date.
  void count_in(const Call& call);
  void count_out(const Call& call);
  /// Removes the call from `sent_`, and returns its future.
  refs::FuturePtr take_answered(std::uint64_t request);

  void learn(State state);
  void adopt_if_drained();
  void adopt(State state);
  void after_death(std::map<std::uint64_t, Call> unanswered);
  void pump();
  /// Sends or fails the call and returns true, unless it has to wait.
  bool dispatch(Call& call);
  void send(Call call);
  [[nodiscard]] bool takes_calls() const;
  void fail(const Call& call, const Failure& why);
  [[nodiscard]] Failure restarted() const;

  Context& context_;
  ActorId actor_;
  std::string name_;
  State state_;
  /// The state that the head reported after a death. It takes effect once the messages that have
  /// already arrived on the link are handled.
  std::optional<State> next_state_;
  bool was_alive_ = false;
  Pool* pool_ = nullptr;
  TimePoint first_call_{};
  bool retired_ = false;
  Action on_drained_;
  std::vector<refs::FuturePtr> awaiting_end_;
  std::vector<refs::FuturePtr> awaiting_life_;

  ActorConnection connection_{context_, *this};
  bool stuck_ = false;  ///< Whether the worker is running a call that is past its limit.
  /// How many answers wait until the head has recorded this process's holds on their objects.
  std::size_t recording_ = 0;
  std::deque<Call> queued_;
  std::map<std::uint64_t, Call> sent_;
  std::uint64_t last_request_ = 0;
  std::size_t weight_ = 0;
  std::size_t plain_calls_ = 0;  ///< How many of the unanswered calls are not coroutines.
  bool awaits_arguments_ = false;
};

}  // namespace rlrun::caller

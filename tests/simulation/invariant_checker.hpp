// Checks the guarantees. It is told of each step that bears on one, and so checks after every step.
#pragma once

#include "runtime/refs/future.hpp"
#include "simulation/network.hpp"
#include "simulation/stream_checker.hpp"

namespace rlrun::simulation {

/// One for each call, and each item of a channel.
using Token = std::uint32_t;

class InvariantChecker {
 public:
  /// What the driver knows of an actor.
  struct Traits {
    bool retry = false;
    std::vector<ActorId> gang{};  ///< Those that restart with it.
  };
  struct Assignment {
    double cpus = 0;
    double cpus_of_machine = 0;
    double share_of_each_gpu = 0;
    std::vector<std::string> gpus{};
  };

  explicit InvariantChecker(const World& world) : world_(world) {}

  void on_spawn(ActorId actor, Traits traits) { actors_[actor].traits = std::move(traits); }
  /// P2, P3 and S2.
  void on_start(const Process& worker, ActorId id, int incarnation, const Assignment& assignment);
  void on_exit(ActorId actor);
  /// A frozen worker does not act, and may be replaced. It must then never thaw (S2).
  void on_freeze(ActorId actor);
  void on_thaw(const Process& worker, ActorId id);
  [[nodiscard]] std::size_t workers() const { return workers_; }

  /// Without an `actor`, any may run it.
  Token on_call(const Process& caller, ActorId actor, bool may_repeat);
  [[nodiscard]] Token next_token() const { return calls_.size(); }
  /// C1 and C3. The call has its actor until `on_leave`.
  void on_run(ActorId id, Token token);
  /// C7: a coroutine has its actor again after a co_await, or a call gives it up.
  void on_enter(ActorId id, Token token);
  void on_leave(ActorId id, Token token);
  void on_answer(Token token, const Failure* failure, bool adds);
  void on_restore(ActorId id, const std::set<Token>& ledger);
  /// For whatever else must be answered.
  Token on_request(const Process& asker) { return on_call(asker, {}, false); }
  void on_done(Token token, wire::Reader answer);
  void on_done(Token token) { open_.erase(token); }
  /// C2: the first call of a live process that has no answer yet.
  [[nodiscard]] std::optional<Token> unanswered();

  /// O1: user code has these refs, for as long as any copy of them lasts.
  void on_seen(const Process& process, const refs::Value& value);
  void on_message(wire::Reader message);
  /// `has` tells whether the store of `node` has an object.
  void on_store(NodeId node, std::function<bool(ObjectId)> has) { stores_[node] = std::move(has); }

  StreamChecker streams;
  /// Set while nothing has been done that may make a call fail or an actor die.
  bool gentle = false;

 private:
  struct Life {
    const Process* process = nullptr;
    Assignment assignment{};
    std::uint64_t began = 0;
    std::uint64_t ended = 0;
    const Process* frozen = nullptr;  ///< In place of `process`, until its death is told.
    std::optional<Token> inside{};    ///< The call whose code has the actor's one thread.
    std::set<Token> ran{};
    std::map<const Process*, Token> last_of{};
  };
  struct Actor {
    Traits traits;
    int incarnation = -1;
    Life life;
    std::set<Token> acknowledged;
  };
  struct Call {
    const Process* caller;
    ActorId actor;
    bool may_repeat;
    ActorId ran_on{};
  };

  void take_assignment(const Process& worker, const Assignment& assignment);
  [[nodiscard]] bool is_freed(const refs::Hold& hold) const;
  void check_fenced(wire::ActorState::Reader state);

  const World& world_;
  std::unordered_map<ActorId, Actor> actors_;
  std::size_t workers_ = 0;
  std::map<int, double> cpus_;
  std::map<std::pair<int, std::string>, double> gpus_;
  std::vector<Call> calls_;
  std::set<Token> open_;
  std::set<const Process*> frozen_;
  std::set<ObjectId> freed_;
  std::map<NodeId, std::function<bool(ObjectId)>> stores_;
  std::multimap<ObjectId, std::pair<const Process*, std::weak_ptr<refs::Hold>>> seen_;
};

}  // namespace rlrun::simulation

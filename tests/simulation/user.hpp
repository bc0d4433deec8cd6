// What drivers and workers both do: the part of the public API that the simulation needs.
#pragma once

#include "runtime/caller/client.hpp"
#include "simulation/invariant_checker.hpp"

namespace rlrun::simulation {

/// What all parts of one simulation share.
struct Stage {
  Stage(std::uint64_t seed, bool traced) : world(seed, traced) {
    network.tap = [this](wire::Reader message) { checker.on_message(message); };
  }

  World world;
  Network network{world};
  InvariantChecker checker{world};
  const Address head = Process::address_of(0, "head");
  std::function<bool()> vouch_for_head;
};

enum class Method : std::uint8_t {
  add,    ///< Its token, to the actor's ledger.
  keep,   ///< Its object, in the place of the one that it had, which it returns.
  make,   ///< An object.
  relay,  ///< Calls `add` on another actor, and returns a ref to that.
  hang,
  poison,  ///< Kills its process.
  ponder,  ///< A coroutine that sleeps, and then awaits `add` on another actor.
  count,   ///< A generator of as many items as the other actor's id says.
};

struct Arguments {
  Token token = 0;
  ActorId other{};

  static Arguments of(const refs::Value& value);
};

class User {
 public:
  User(Stage& stage, int machine, std::string name);

  void join(wire::DriverInfo::Reader info, const caller::Client::Identity& identity);

  /// `target` is a submitter or a pool. Without an `actor`, any may run the call.
  template <class Target>
  refs::FuturePtr call(Target& target, ActorId actor, bool may_repeat, Method method,
                       ActorId other = {}, std::vector<refs::FuturePtr> refs = {}) {
    caller::Call call = prepare(actor, may_repeat, method, other, std::move(refs));
    refs::FuturePtr result = call.result;
    result->pass_to(target);
    target.submit(std::move(call));
    return result;
  }
  caller::ActorSubmitter& submitter(ActorId actor) {
    return client->caller.submitter(actor, "an actor");
  }

  /// `done` gets null if the store is gone.
  void put(const std::function<void(refs::FuturePtr)>& done);
  /// Brings each object in `value` to this node.
  void get(const refs::Value& value);

  Stage& stage;
  Process process;
  link::Io& io;
  link::RpcClient control;
  std::optional<caller::Client> client;

 private:
  caller::Call prepare(ActorId actor, bool may_repeat, Method method, ActorId other,
                       std::vector<refs::FuturePtr> refs);
};

}  // namespace rlrun::simulation

// A load balancer that spreads calls over a pool of interchangeable actors (its "members").
//
// A call is assigned only when its arguments are ready and an actor is free to start it at once. So
// a blocking call never queues behind a hung call. An actor counts as free based only on the calls
// that this process has sent it.
#pragma once

#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "runtime/caller/actor_submitter.hpp"
#include "runtime/caller/call.hpp"

namespace rlrun::caller {

class Pool : public refs::Producer {
 public:
  Pool(Context& context, std::string name) : context_(context), name_(std::move(name)) {}

  void add_member(std::shared_ptr<ActorSubmitter> member);
  void set_members(std::vector<std::shared_ptr<ActorSubmitter>> members);
  void submit(Call call);
  /// Assigns the calls whose arguments are ready to the pool's free actors, round-robin.
  void dispatch();

  /// Returns whether to retry a call that was still unanswered when the actor running it died.
  [[nodiscard]] virtual bool retries(const Call& call, const ActorSubmitter& member) const;
  void take_back(Call call);

  [[nodiscard]] std::string describe() const override;
  /// Returns the total size in bytes of the calls that are not yet assigned to an actor.
  [[nodiscard]] virtual std::size_t weight() const { return weight_; }

 protected:
  /// Lets a subclass redirect a call to another pool once the call's arguments are ready. Returns
  /// the pool that should run the call.
  virtual Pool& pool_for(const Call& /*call*/) { return *this; }
  /// A hook that runs after the pool has assigned as many calls to its actors as it can.
  virtual void after_dispatch();
  void fail_ready_calls(const Failure& why);

  Context& context_;
  std::string name_;
  std::vector<std::shared_ptr<ActorSubmitter>> members_;
  std::deque<Call> ready_;

 private:
  void enqueue(Call call);
  /// Returns an actor of the pool that is free to run a method of this `kind`, or null if none is.
  ActorSubmitter* choose_member(Method::Kind kind);

  std::size_t next_member_ = 0;
  std::size_t weight_ = 0;
};

}  // namespace rlrun::caller

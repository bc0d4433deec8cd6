// A load balancer for calls that any of several actors, the pool's members, may run.
//
// A call is assigned to a member only when its arguments are ready, and the member could start it
// at once if this process were its only caller. So a call that needs a thread of its own never
// queues behind a member that hangs.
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
  /// Assigns the calls whose arguments are ready to free members, round-robin.
  void dispatch();

  /// Returns whether to retry `call`, which was unanswered when `member` died.
  [[nodiscard]] virtual bool retries(const Call& call, const ActorSubmitter& member) const;
  void take_back(Call call);

  [[nodiscard]] std::string describe() const override;
  /// Returns the total `Call::weight` of the calls that are not assigned to a member yet.
  [[nodiscard]] virtual std::size_t weight() const { return weight_; }

 protected:
  /// Returns the pool that is to run a call whose arguments are ready.
  virtual Pool& pool_for(const Call& /*call*/) { return *this; }
  /// Runs at the end of `dispatch`, when no more calls can be assigned to members.
  virtual void after_dispatch();
  void fail_ready_calls(const Failure& why);

  Context& context_;
  std::string name_;
  std::vector<std::shared_ptr<ActorSubmitter>> members_;
  std::deque<Call> ready_;

 private:
  void enqueue(Call call);
  /// Returns the member to run a call of that kind, or null if none is free.
  ActorSubmitter* choose_member(Method::Kind kind);

  std::size_t next_member_ = 0;
  std::size_t weight_ = 0;
};

}  // namespace rlrun::caller

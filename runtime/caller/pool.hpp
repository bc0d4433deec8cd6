// A load balancer for calls that any of several actors, the pool's members, may run.
//
// A call is assigned only when its arguments are ready and a member is free to start it at once. So
// a call that needs its own thread never queues behind a member that hangs. Only this process's
// calls are counted in deciding whether a member is free.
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
  /// Lets a subclass redirect a call to another pool once the call's arguments are ready. Returns
  /// the pool that should run the call.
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
  /// Returns a member that is free to run a method of the given `kind`, or null if there is none.
  ActorSubmitter* choose_member(Method::Kind kind);

  std::size_t next_member_ = 0;
  std::size_t weight_ = 0;
};

}  // namespace rlrun::caller

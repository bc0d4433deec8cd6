#include "simulation/invariant_checker.hpp"

namespace rlrun::simulation {

void InvariantChecker::on_start(const Process& worker, ActorId id, int incarnation,
                                const Assignment& assignment) {
  Actor& actor = actors_[id];
  require(actor.life.process == nullptr, "S2: {} starts while another incarnation acts",
          worker.name());
  require(incarnation > actor.incarnation, "S2: {} starts twice, or too late", worker.name());
  require(!gentle || incarnation == 0, "S3: {} replaces one that nothing had harmed",
          worker.name());
  actor.incarnation = incarnation;
  actor.life = {&worker, assignment, world_.steps()};
  take_assignment(worker, assignment);
}

void InvariantChecker::on_freeze(ActorId actor) {
  Life& life = actors_.at(actor).life;
  frozen_.insert(life.frozen = life.process);
  on_exit(actor);
}

void InvariantChecker::on_thaw(const Process& worker, ActorId id) {
  Life& life = actors_.at(id).life;
  require(life.frozen == &worker, "S2: {} goes on after its death has been told", worker.name());
  frozen_.erase(life.process = std::exchange(life.frozen, nullptr));
  take_assignment(worker, life.assignment);
}

void InvariantChecker::take_assignment(const Process& worker, const Assignment& assignment) {
  ++workers_;
  require((cpus_[worker.machine()] += assignment.cpus) <= assignment.cpus_of_machine,
          "P2: {} gets CPUs that others have", worker.name());
  for (const std::string& gpu : assignment.gpus) {
    require((gpus_[{worker.machine(), gpu}] += assignment.share_of_each_gpu) <= 1,
            "P3: {} gets GPU {}, which another has", worker.name(), gpu);
  }
}

void InvariantChecker::on_exit(ActorId actor) {
  Life& life = actors_.at(actor).life;
  const int machine = std::exchange(life.process, nullptr)->machine();
  life.ended = world_.steps();
  --workers_;
  cpus_[machine] -= life.assignment.cpus;
  for (const std::string& gpu : life.assignment.gpus)
    gpus_[{machine, gpu}] -= life.assignment.share_of_each_gpu;
}

Token InvariantChecker::on_call(const Process& caller, ActorId actor, bool may_repeat) {
  calls_.push_back({&caller, actor, may_repeat || actors_[actor].traits.retry});
  return *open_.insert(open_.end(), calls_.size() - 1);
}

void InvariantChecker::on_run(ActorId id, Token token) {
  Call& call = calls_.at(token);
  Actor& actor = actors_.at(id);
  require(call.ran_on == ActorId{} || call.may_repeat, "C3: call {} runs twice", token);
  require(actor.life.ran.insert(token).second, "C3: call {} runs twice in one process", token);
  call.ran_on = id;
  on_enter(id, token);
  if (call.actor == ActorId{}) return;
  require(std::exchange(actor.life.last_of[call.caller], token) <= token,
          "C1: call {} starts after a later one", token);
}

void InvariantChecker::on_enter(ActorId id, Token token) {
  const auto other = std::exchange(actors_.at(id).life.inside, token);
  require(!other, "C7: call {} runs in the middle of call {}", token, other.value_or(0));
}

void InvariantChecker::on_leave(ActorId id, Token token) {
  require(std::exchange(actors_.at(id).life.inside, std::nullopt) == token,
          "C7: call {} has lost its actor without a co_await", token);
}

void InvariantChecker::on_answer(Token token, const Failure* failure, bool adds) {
  open_.erase(token);
  if (failure != nullptr) {
    return require(!gentle, "S4: call {} failed: {}", token, failure->text);
  }
  const ActorId actor = calls_.at(token).ran_on;
  require(actor != ActorId{}, "C3: call {} has a result, but never ran", token);
  if (adds) actors_.at(actor).acknowledged.insert(token);
}

void InvariantChecker::on_done(Token token, wire::Reader answer) {
  on_done(token);
  if (gentle && answer.isFailure()) {
    require(false, "S4: request {} failed: {}", token, answer.getFailure().getText().cStr());
  }
}

void InvariantChecker::on_restore(ActorId id, const std::set<Token>& ledger) {
  const Actor& actor = actors_.at(id);
  for (const Token token : actor.acknowledged) {
    require(ledger.contains(token), "C3: call {} was answered, and its effect is lost", token);
  }
}

std::optional<Token> InvariantChecker::unanswered() {
  for (; !open_.empty(); open_.erase(open_.begin())) {
    if (calls_[*open_.begin()].caller->is_alive()) return *open_.begin();
  }
  return std::nullopt;
}

void InvariantChecker::on_seen(const Process& process, const refs::Value& value) {
  for (const refs::FuturePtr& ref : value.refs) on_seen(process, ref->value());
  if (!value.object) return;
  require(!is_freed(*value.object), "O1: {} is given object {}, which has been freed",
          process.name(), raw(value.object->id));
  seen_.emplace(value.object->id, std::pair(&process, value.object));
}

void InvariantChecker::on_message(wire::Reader message) {
  if (message.isActorState()) check_fenced(message.getActorState());
  if (message.isFree()) freed_.insert(ObjectId{message.getFree()});
  std::erase_if(seen_, [&](const auto& entry) {
    const Process& process = *entry.second.first;
    const refs::HoldPtr hold = entry.second.second.lock();
    if (!hold || !process.is_alive()) return true;
    require(frozen_.contains(&process) || !is_freed(*hold),
            "O1: object {} is freed while {} has it", raw(hold->id), process.name());
    return false;
  });
}

bool InvariantChecker::is_freed(const refs::Hold& hold) const {
  // A node frees an object that it has not published without any message.
  const auto home = stores_.find(hold.home);
  return freed_.contains(hold.id) ||
         (hold.size > 0 && home != stores_.end() && !home->second(hold.id));
}

void InvariantChecker::check_fenced(wire::ActorState::Reader state) {
  Actor& actor = actors_[ActorId{state.getId()}];
  const bool replaced = state.getIncarnation() > actor.incarnation;
  if (!replaced && state.getPhase() != wire::ActorState::Phase::DEAD) return;
  require(actor.life.process == nullptr, "S2: the death of {} is told while it acts",
          state.getName().cStr());
  actor.life.frozen = nullptr;
  if (!replaced || actor.incarnation < 0) return;
  for (const ActorId sibling : actor.traits.gang) {
    const Life& life = actors_[sibling].life;
    require(life.process == nullptr || life.began > actor.life.ended,
            "S2: the death of {} is told before its siblings are fenced", state.getName().cStr());
  }
}

}  // namespace rlrun::simulation

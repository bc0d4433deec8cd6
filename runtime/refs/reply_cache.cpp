#include "runtime/refs/reply_cache.hpp"

#include "runtime/refs/value_wire.hpp"

namespace rlrun::refs {
namespace {

/// Writes `outcome` into a message, or into a snapshot's answer.
template <class Builder>
void write_outcome(Builder to, const Outcome& outcome, IdSource& ids) {
  if (const auto* value = std::get_if<Value>(&outcome)) write(to.initValue(), *value, ids);
  if (const auto* failure = std::get_if<Failure>(&outcome)) wire::write(to.initFailure(), *failure);
}

bool holds_objects(const Outcome& outcome) {
  const auto* value = std::get_if<Value>(&outcome);
  return value != nullptr && has_objects(*value);
}

}  // namespace

Duration ReplyCache::retention_under(Duration node_timeout) {
  using namespace std::chrono_literals;
  // The extra 15 s cover the time that the caller's TCP may take to notice a broken link.
  return node_timeout == Duration::zero() ? 1h : 2 * node_timeout + 15s;
}

std::optional<CallId> ReplyCache::admit(LinkId link, wire::Reader message) {
  if (message.isIntroduction()) {
    introduce(link, message.getIntroduction());
    return std::nullopt;
  }
  const CallId call{sessions_.behind(link), message.getRequest()};
  if (call.caller == ClientId{}) return std::nullopt;
  Caller& caller = callers_.at(call.caller);
  if (message.isAcknowledged() || message.isCall()) {
    for (const std::uint64_t request :
         message.isCall() ? message.getCall().getAcknowledged() : message.getAcknowledged()) {
      caller.kept.erase(request);
    }
  }
  if (message.isAcknowledged() || message.isCancel()) return std::nullopt;
  if (call.request > caller.admitted || caller.retracted.erase(call.request) == 1) {
    caller.admitted = std::max(caller.admitted, call.request);
    return call;
  }
  if (const auto kept = caller.kept.find(call.request); kept != caller.kept.end()) {
    send(call, kept->second);
  } else if (call.request <= caller.dropped) {
    send(call, Failure{Failure::Kind::unreachable,
                       "the link was broken for so long that the answer has been dropped"});
  }
  return std::nullopt;
}

void ReplyCache::introduce(LinkId link, wire::Introduction::Reader introduction) {
  if (!sessions_.admit(link, introduction)) return;
  Caller& caller = callers_[ClientId{introduction.getClient()}];
  caller.resumes = introduction.getResumes();
  std::set<std::uint64_t> awaited;
  for (const std::uint64_t request : introduction.getAwaited()) awaited.insert(request);
  std::erase_if(caller.kept, [&](const auto& entry) { return !awaited.contains(entry.first); });
  std::erase_if(caller.retracted,
                [&](std::uint64_t request) { return !awaited.contains(request); });
}

void ReplyCache::answer(CallId call, Outcome outcome) {
  const auto found = callers_.find(call.caller);
  if (found == callers_.end()) return;
  Caller& caller = found->second;
  caller.answered = std::max(caller.answered, call.request);
  if (call.request <= caller.dropped) return;
  send(call, outcome);
  if (caller.resumes || holds_objects(outcome)) {
    caller.kept.emplace_hint(caller.kept.end(), call.request, std::move(outcome));
  }
}

void ReplyCache::send(CallId call, const Outcome& outcome) {
  link::ReplyTo{sessions_.link_of(call.caller), call.request}.answer(
      io_, [&](wire::Builder message) {
        message.setDone();
        write_outcome(message, outcome, ids_);
      });
}

void ReplyCache::retract(CallId call) {
  const auto found = callers_.find(call.caller);
  if (found == callers_.end() || call.request <= found->second.dropped) return;
  found->second.retracted.insert(call.request);
}

ClientId ReplyCache::on_closed(LinkId link) {
  const ClientId client = sessions_.on_closed(link);
  if (client == ClientId{}) return client;
  if (!callers_.at(client).resumes) {
    forget(client);
  } else if (retention_ != forever) {
    io_.after(retention_, [this, client, attempt = sessions_.attempt_of(client)] {
      if (sessions_.attempt_of(client) != attempt) return;
      Caller& caller = callers_.at(client);
      caller.dropped = caller.admitted;
      caller.kept.clear();
      caller.retracted.clear();
    });
  }
  return client;
}

void ReplyCache::forget(ClientId caller) {
  sessions_.forget(caller);
  callers_.erase(caller);
}

void ReplyCache::tell_all(const link::RpcClient::Build& build) {
  for (const auto& [client, caller] : callers_) io_.send(sessions_.link_of(client), build);
}

void ReplyCache::save(wire::Snapshot::Builder to, CallId call, const Outcome& outcome) const {
  auto callers = to.initCallers(callers_.size());
  unsigned row = 0;
  for (const auto& [client, caller] : callers_) {
    const bool adds = client == call.caller && call.request > caller.answered;
    auto entry = callers[row++];
    entry.setClient(raw(client));
    entry.setLast(adds ? call.request : caller.answered);
    auto answers = entry.initAnswers(caller.kept.size() + (adds ? 1 : 0));
    auto add = [&, next = 0U](std::uint64_t request, const Outcome& kept) mutable {
      answers[next].setRequest(request);
      write_outcome(answers[next++], kept, ids_);
    };
    for (const auto& [request, kept] : caller.kept) add(request, kept);
    if (adds) add(call.request, outcome);
  }
}

std::vector<Outcome> ReplyCache::with_objects() const {
  std::vector<Outcome> found;
  for (const auto& [client, caller] : callers_) {
    for (const auto& [request, kept] : caller.kept) {
      if (holds_objects(kept)) found.push_back(kept);
    }
  }
  return found;
}

void ReplyCache::restore(wire::Snapshot::Reader from, Holds& holds) {
  for (const auto entry : from.getCallers()) {
    Caller& caller =
        callers_[ClientId{entry.getClient()}] = {true, entry.getLast(), entry.getLast()};
    for (const auto answer : entry.getAnswers()) {
      caller.kept[answer.getRequest()] = answer.isValue() ? Outcome(read(answer.getValue(), holds))
                                                          : wire::read(answer.getFailure());
    }
  }
}

}  // namespace rlrun::refs

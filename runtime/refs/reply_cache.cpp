#include "runtime/refs/reply_cache.hpp"

#include "runtime/refs/value_wire.hpp"

namespace rlrun::refs {
namespace {

/// Writes `outcome` into a reply message, or into a cached reply inside an actor's snapshot.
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
  // Keep replies for an extra 15 s, since TCP may take that long to tell the caller that its
  // connection has broken.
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
      if (caller.windows.erase(request) == 1) on_window_changed({call.caller, request});
    }
  }
  if (message.isConsumed()) {
    if (StreamWindow* window = window_of(call)) {
      window->on_consumed(message.getConsumed());
      on_window_changed(call);
    }
    return std::nullopt;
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
  const ClientId client{introduction.getClient()};
  Caller& caller = callers_[client];
  caller.resumes = introduction.getResumes();
  caller.is_driver = introduction.getIsDriver();
  std::set<std::uint64_t> awaited;
  for (const std::uint64_t request : introduction.getAwaited()) awaited.insert(request);
  std::erase_if(caller.kept, [&](const auto& entry) { return !awaited.contains(entry.first); });
  std::erase_if(caller.retracted,
                [&](std::uint64_t request) { return !awaited.contains(request); });
  for (const auto& [request, window] : caller.windows) {
    if (!awaited.contains(request)) continue;
    for (std::uint64_t index = window.first(); const Value& item : window.items()) {
      send({client, request}, index++, item);
    }
  }
  close_windows(client, awaited);
}

void ReplyCache::open_stream(CallId call) {
  const auto found = callers_.find(call.caller);
  if (found == callers_.end() || call.request <= found->second.dropped) return;
  found->second.windows.try_emplace(call.request);
}

StreamWindow* ReplyCache::window_of(CallId call) {
  const auto caller = callers_.find(call.caller);
  if (caller == callers_.end()) return nullptr;
  const auto found = caller->second.windows.find(call.request);
  return found == caller->second.windows.end() ? nullptr : &found->second;
}

void ReplyCache::send_item(CallId call, Value item) {
  StreamWindow& window = *window_of(call);
  const std::uint64_t index = window.add(std::move(item));
  send(call, index, window.items().back());
}

void ReplyCache::send(CallId call, std::uint64_t index, const Value& item) {
  link::ReplyTo{sessions_.link_of(call.caller), call.request}.answer(
      io_, [&](wire::Builder message) {
        auto body = message.initItem();
        body.setIndex(index);
        write(body.initValue(), item, ids_);
      });
}

void ReplyCache::close_windows(ClientId client, const std::set<std::uint64_t>& awaited) {
  const auto found = callers_.find(client);
  if (found == callers_.end()) return;
  std::vector<std::uint64_t> closed;
  std::erase_if(found->second.windows, [&](const auto& entry) {
    if (!awaited.contains(entry.first)) closed.push_back(entry.first);
    return !awaited.contains(entry.first);
  });
  for (const std::uint64_t request : closed) on_window_changed({client, request});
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
    expire_later(client);
  }
  return client;
}

void ReplyCache::expire_later(ClientId client) {
  const auto is_away = [this, client, attempt = sessions_.attempt_of(client)] {
    return sessions_.attempt_of(client) == attempt;
  };
  io_.after(retention_, [this, client, is_away] {
    if (!is_away()) return;
    Caller& caller = callers_.at(client);
    caller.dropped = caller.admitted;
    caller.kept.clear();
    caller.retracted.clear();
    close_windows(client);
    // The replies are gone, but the record of which requests were seen stays until the head
    // confirms that the caller has exited. A caller that was only paused will resend its requests,
    // which must still be recognized as duplicates (guarantee C3).
    directory_.ask([&](wire::Builder message) { message.setHasEnded(raw(client)); },
                   [this, client, is_away](wire::Reader answer) {
                     if (!is_away()) return;
                     answer.isEnded() && answer.getEnded() ? on_ended(client)
                                                           : expire_later(client);
                   });
  });
}

void ReplyCache::on_ended(ClientId client) {
  if (!callers_.at(client).is_driver) return forget(client);
  // The head may mistake a suspended driver for one that has exited. Such a driver may wake up and
  // resend its requests. To recognize those as duplicates, keep the records of the drivers that
  // were most recently declared dead.
  constexpr std::size_t kEndedDriversKept = 1000;
  ended_drivers_.push_back(client);
  if (ended_drivers_.size() <= kEndedDriversKept) return;
  forget(ended_drivers_.front());
  ended_drivers_.pop_front();
}

void ReplyCache::forget(ClientId caller) {
  close_windows(caller);
  sessions_.forget(caller);
  callers_.erase(caller);
}

LinkId ReplyCache::remote_link_of(ClientId caller) const {
  const auto found = callers_.find(caller);
  return found != callers_.end() && found->second.resumes ? sessions_.link_of(caller) : LinkId{};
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

HoldList ReplyCache::holds() const {
  HoldList found;
  for (const auto& [client, caller] : callers_) {
    for (const auto& [request, kept] : caller.kept) {
      if (const auto* value = std::get_if<Value>(&kept)) {
        std::ranges::move(holds_in(*value), std::back_inserter(found));
      }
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

#include "runtime/node/objects/node_holds.hpp"

#include "runtime/wire/limits.hpp"

namespace rlrun::node {
namespace {

/// How long releases are collected. An object that is held again meanwhile costs no message.
constexpr std::chrono::milliseconds kReleaseDelay{10};
/// How often the head is asked whether a process without a link has ended.
constexpr std::chrono::milliseconds kAbsencePause{250};

}  // namespace

NodeHolds::NodeHolds(link::Io& io, link::RpcClient& directory, NodeId node,
                     std::function<void(ObjectId)> free)
    : io_(io), directory_(directory), node_(node), free_(std::move(free)) {
  directory_.introduce_as(link::store_client(node), std::bind_front(&NodeHolds::describe, this));
  io_.accept(link::Target::holds, *this);
}

void NodeHolds::on_message(LinkId link, wire::Reader message) {
  if (sessions_.is_stale(link)) return;
  if (message.isIntroduction()) {
    const auto introduction = message.getIntroduction();
    if (!sessions_.admit(link, introduction)) return;
    return restate(clients_[ClientId{introduction.getClient()}], introduction);
  }
  const auto client = clients_.find(sessions_.behind(link));
  if (client == clients_.end()) return io_.close(link);
  Held& held = client->second;
  const link::ReplyTo asker{link, message.getRequest()};
  if (message.isAnnounce()) {
    add_own(held, message.getAnnounce());
    asker.done(io_);
  } else if (message.isHold()) {
    hold(held, asker, message.getHold());
  } else if (message.isPublish()) {
    const auto objects = wire::read_ids<ObjectId>(message.getPublish());
    publish(objects);
    when_settled(objects, [this, asker] { asker.done(io_); });
  } else if (message.isRelease()) {
    for (const std::uint64_t id : message.getRelease()) {
      if (held.erase(ObjectId{id}) == 1) release(ObjectId{id});
    }
  }
}

void NodeHolds::restate(Held& held, wire::Introduction::Reader introduction) {
  Held released = held;
  add_own(held, introduction.getRecorded());
  for (const auto object : introduction.getRecorded()) released.erase(ObjectId{object.getId()});
  for (const std::uint64_t id : introduction.getUnrecorded()) released.erase(ObjectId{id});
  for (const ObjectId id : released) {
    held.erase(id);
    release(id);
  }
}

bool NodeHolds::add(Held& held, wire::Object::Reader object, State first_state) {
  const ObjectId id{object.getId()};
  const auto [entry, is_new] =
      objects_.try_emplace(id, Entry{object.getSize(), NodeId{object.getHome()}, first_state});
  if (held.insert(id).second) ++entry->second.holders;
  return is_new;
}

void NodeHolds::add_own(Held& held, Objects objects) {
  std::vector<ObjectId> foreign;
  for (const auto object : objects) {
    const ObjectId id{object.getId()};
    add(held, object, State::unpublished);
    // Announce the object even if another process's `hold` of it is under way: a recovering head
    // may not answer that request until it has heard of these holds.
    if (object.getHome() != raw(node_) && objects_.at(id).state != State::recorded) {
      foreign.push_back(id);
    }
  }
  announce(std::move(foreign));
}

void NodeHolds::hold(Held& held, const link::ReplyTo& asker, Objects objects) {
  std::vector<ObjectId> ids;
  for (const auto object : objects) {
    ids.push_back(ObjectId{object.getId()});
    if (!add(held, object, State::asked)) continue;
    ++objects_.at(ids.back()).requests;
    const NodeId home{object.getHome()};
    const auto [batch, is_first] = unsent_.try_emplace(home);
    batch->second.push_back(ids.back());
    if (is_first) io_.post([this, home] { send_holds(home); });
  }
  when_settled(ids, [this, asker, missed = ids]() mutable {
    std::erase_if(missed, [&](ObjectId id) {
      return objects_.contains(id) && objects_.at(id).state != State::missed;
    });
    asker.answer(
        io_, [&](wire::Builder reply) { wire::write(reply.initMissed(missed.size()), missed); });
  });
}

void NodeHolds::when_settled(const std::vector<ObjectId>& objects, Action action) {
  std::vector<Entry*> awaited;
  for (const ObjectId id : objects) {
    const auto found = objects_.find(id);
    if (found != objects_.end() && found->second.state == State::asked) {
      awaited.push_back(&found->second);
    }
  }
  if (awaited.empty()) return action();
  const Action one_less = countdown(awaited.size(), std::move(action));
  for (Entry* entry : awaited) entry->waiters.push_back(one_less);
}

void NodeHolds::release(ObjectId id) {
  --objects_.at(id).holders;
  drop_if_unheld(id);
}

void NodeHolds::drop_if_unheld(ObjectId id) {
  const Entry& entry = objects_.at(id);
  if (entry.holders > 0 || entry.requests > 0) return;
  if (entry.state != State::recorded) {
    if (entry.state == State::unpublished) free_(id);
    objects_.erase(id);
    return;
  }
  unheld_.push_back(id);
  // An empty object stands for a placement group, whose resources someone may be waiting for.
  if (entry.size == 0) return send_releases();
  if (unheld_.size() == 1) io_.after(kReleaseDelay, [this] { send_releases(); });
}

void NodeHolds::on_closed(LinkId link, const Failure& /*why*/) {
  const ClientId client = sessions_.on_closed(link);
  if (client == ClientId{}) return;
  if (!clients_.at(client).empty()) return await_end(client, sessions_.attempt_of(client));
  sessions_.forget(client);
  clients_.erase(client);
}

void NodeHolds::await_end(ClientId client, std::uint64_t attempt) {
  const auto is_away = [=, this] { return sessions_.attempt_of(client) == attempt; };
  const Action release_all = [=, this] {
    if (!is_away()) return;
    sessions_.forget(client);
    const auto gone = clients_.extract(client);
    for (const ObjectId id : gone.mapped()) release(id);
  };
  io_.after(kAbsencePause, [=, this] {
    if (!is_away()) return;
    directory_.ask([&](wire::Builder message) { message.setHasEnded(raw(client)); },
                   [=, this](wire::Reader answer) {
                     if (answer.isFailure()) return;
                     answer.getEnded() ? io_.after(wire::kGraceAfterDeath, release_all)
                                       : await_end(client, attempt);
                   });
  });
}

bool NodeHolds::is_unpublished(ObjectId id) const {
  const auto found = objects_.find(id);
  return found != objects_.end() && found->second.state == State::unpublished;
}

std::vector<ObjectId> NodeHolds::unpublished() const {
  std::vector<ObjectId> ids;
  for (const auto& [id, entry] : objects_) {
    if (entry.state == State::unpublished) ids.push_back(id);
  }
  return ids;
}

void NodeHolds::publish(const std::vector<ObjectId>& objects) {
  std::vector<ObjectId> unknown;
  for (const ObjectId id : objects) {
    if (!is_unpublished(id)) continue;
    objects_.at(id).state = State::asked;
    unknown.push_back(id);
  }
  announce(std::move(unknown));
}

void NodeHolds::announce(std::vector<ObjectId> objects) {
  if (objects.empty()) return;
  for (const ObjectId id : objects) {
    objects_.at(id).state = State::asked;
    ++objects_.at(id).requests;
  }
  directory_.ask(
      [&](wire::Builder message) { write(message.initAnnounce(objects.size()), objects); },
      std::bind_front(&NodeHolds::on_answer, this, objects));
}

void NodeHolds::send_holds(NodeId home) {
  const std::vector<ObjectId> objects = std::exchange(unsent_.at(home), {});
  if (objects.empty()) return void(unsent_.erase(home));
  directory_.ask([&](wire::Builder message) { write(message.initHold(objects.size()), objects); },
                 [this, home, objects](wire::Reader answer) {
                   on_answer(objects, answer);
                   send_holds(home);
                 });
}

void NodeHolds::on_answer(const std::vector<ObjectId>& objects, wire::Reader answer) {
  // The head has expelled this node, so the daemon is about to end. A driver asks the next one.
  if (answer.isFailure()) return;
  const auto listed =
      answer.isMissed() ? wire::read_ids<ObjectId>(answer.getMissed()) : std::vector<ObjectId>{};
  const Held missed(listed.begin(), listed.end());
  for (const ObjectId id : objects) {
    Entry& entry = objects_.at(id);
    if (entry.state != State::recorded) {
      entry.state = missed.contains(id) ? State::missed : State::recorded;
    }
  }
  for (const ObjectId id : objects) {
    for (const Action& waiter : std::exchange(objects_.at(id).waiters, {})) waiter();
  }
  for (const ObjectId id : objects) {
    --objects_.at(id).requests;
    drop_if_unheld(id);
  }
}

void NodeHolds::send_releases() {
  std::vector<ObjectId> released;
  for (const ObjectId id : std::exchange(unheld_, {})) {
    const auto found = objects_.find(id);
    if (found == objects_.end()) continue;
    if (found->second.holders > 0 || found->second.requests > 0) continue;
    objects_.erase(found);
    released.push_back(id);
  }
  if (released.empty()) return;
  directory_.tell(
      [&](wire::Builder message) { wire::write(message.initRelease(released.size()), released); });
}

void NodeHolds::write(capnp::List<wire::Object>::Builder to,
                      const std::vector<ObjectId>& objects) const {
  for (unsigned index = 0; const ObjectId id : objects) {
    auto object = to[index++];
    object.setId(raw(id));
    object.setSize(objects_.at(id).size);
    object.setHome(raw(objects_.at(id).home));
  }
}

void NodeHolds::describe(wire::Introduction::Builder to) const {
  std::vector<ObjectId> recorded;
  std::vector<ObjectId> asked;
  for (const auto& [id, entry] : objects_) {
    if (entry.state == State::recorded) recorded.push_back(id);
    if (entry.state == State::asked) asked.push_back(id);
  }
  write(to.initRecorded(recorded.size()), recorded);
  wire::write(to.initUnrecorded(asked.size()), asked);
}

}  // namespace rlrun::node

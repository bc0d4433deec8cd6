#include "runtime/caller/actor_connection.hpp"

#include "runtime/refs/value_wire.hpp"

namespace rlrun::caller {
namespace {

/// This process acknowledges an actor's replies by piggybacking on its next call to that actor. If
/// the number or total size of unacknowledged replies reaches these limits, it sends the
/// acknowledgements in a separate message.
constexpr std::size_t kMaxAcknowledged = 32;
constexpr std::size_t kMaxAcknowledgedBytes = std::size_t{64} << 10U;
constexpr std::chrono::seconds kTimeToCatchUp{1};

}  // namespace

void ActorConnection::open(const Address& address, link::Target target, bool snapshot) {
  address_ = address;
  target_ = target;
  resumes_ = snapshot || address.machine != context_.machine;
  connect();
}

void ActorConnection::connect() {
  link_ = context_.io.connect(address_, target_, *this);
  state_ = State::open;
  acknowledged_.clear();
  acknowledged_bytes_ = 0;
  context_.io.send(link_, [&](wire::Builder message) {
    const std::vector<std::uint64_t> awaited = owner_.awaited();
    auto introduction = message.initIntroduction();
    introduction.setClient(raw(context_.client));
    introduction.setAttempt(++attempts_);
    introduction.setResumes(resumes_);
    introduction.setIsDriver(context_.is_driver);
    wire::write(introduction.initAwaited(awaited.size()), awaited);
  });
}

void ActorConnection::close() {
  state_ = State::closed;
  link_ = {};
  reconnect_policy_.reset();
}

void ActorConnection::send(const Call& call) {
  link::ReplyTo{link_, call.request}.answer(context_.io, [&](wire::Builder message) {
    auto body = message.initCall();
    body.setMethod(call.method->id);
    body.setSignature(call.method->signature_hash);
    body.setAttempt(call.attempt);
    if (!call.method->declaration.empty())
      body.setDeclaration(wire::data(call.method->declaration));
    refs::write(body.initArguments(), call.arguments, context_.ids);
    if (!acknowledged_.empty()) write_acknowledged(body.initAcknowledged(acknowledged_.size()));
  });
}

void ActorConnection::cancel(std::uint64_t request) {
  link::ReplyTo{link_, request}.answer(context_.io,
                                       [](wire::Builder message) { message.setCancel(); });
}

void ActorConnection::report_consumed(std::uint64_t request, std::uint64_t count) {
  link::ReplyTo{link_, request}.answer(context_.io,
                                       [&](wire::Builder message) { message.setConsumed(count); });
}

void ActorConnection::acknowledge(std::uint64_t request, std::size_t bytes) {
  if (!resumes_) return;
  acknowledged_bytes_ += bytes;
  if (acknowledged_.size() >= kMaxAcknowledged || acknowledged_bytes_ >= kMaxAcknowledgedBytes) {
    return acknowledge_now(request);
  }
  acknowledged_.push_back(request);
}

void ActorConnection::acknowledge_now(std::uint64_t request) {
  acknowledged_.push_back(request);
  context_.io.send(link_, [&](wire::Builder message) {
    write_acknowledged(message.initAcknowledged(acknowledged_.size()));
  });
}

void ActorConnection::write_acknowledged(capnp::List<std::uint64_t>::Builder to) {
  wire::write(to, acknowledged_);
  acknowledged_.clear();
  acknowledged_bytes_ = 0;
}

void ActorConnection::on_message(LinkId /*link*/, wire::Reader message) {
  message.isWelcome() ? reconnect_policy_.reset() : owner_.on_message(message);
}

void ActorConnection::on_closed(LinkId link, const Failure& why) {
  state_ = State::broken;
  const Duration patience = context_.patience;
  const bool may_resume = resumes_ && why.kind == Failure::Kind::unreachable;
  const auto pause =
      may_resume ? reconnect_policy_.after_break(context_.io.now(), patience, why.is_hang_up)
                 : patience;
  if (pause != forever) {
    context_.io.after(pause.value_or(Duration{}),
                      [this, lifetime = owner_.lifetime(), link, why, again = may_resume && pause] {
                        const auto alive = lifetime.lock();
                        if (!alive || link_ != link) return;
                        if (!again) return give_up(link, why);
                        connect();
                        owner_.on_resumed();
                      });
  }
  owner_.on_broken();
}

void ActorConnection::give_up(LinkId link, const Failure& why) {
  const auto if_still_broken = [this, lifetime = owner_.lifetime(), link](const Action& action) {
    const auto alive = lifetime.lock();
    if (alive && link_ == link) action();
  };
  context_.control.ask([](wire::Builder message) { message.setGetCluster(); },
                       [=, this](wire::Reader /*answer*/) {
                         // If the head process was paused and has just resumed, it may not have
                         // noticed yet that the actor died. Wait a little longer for a death
                         // notification before giving up on the connection.
                         if_still_broken([&] {
                           context_.io.after(kTimeToCatchUp, [=, this] {
                             if_still_broken([&] {
                               close();
                               owner_.on_given_up(why);
                             });
                           });
                         });
                       });
}

}  // namespace rlrun::caller

// The RPC client of one service: it matches answers to requests, and reconnects.
//
// 1. Every request gets exactly one answer. Once the service is lost, the answer is a `failure`.
// 2. After `set_patience`, a broken link is reopened and unanswered requests are resent in their
//    order, so the service must tolerate duplicates. One-way messages may be lost, so the owner of
//    this client resends the state that they carried (see `on_open`).
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "runtime/link/links.hpp"
#include "runtime/link/reconnect_policy.hpp"

namespace rlrun::link {

class RpcClient final : public Handler {
 public:
  using Build = std::function<void(wire::Builder)>;
  using Listener = std::function<void(wire::Reader)>;
  using Describe = std::function<void(wire::Introduction::Builder)>;

  /// `peer` names the service in errors.
  RpcClient(Io& io, Address address, Target target, std::string peer);

  /// Sets how long to keep reconnecting after the link breaks. If the service refuses this client,
  /// there is no further attempt.
  void set_patience(Duration patience) { patience_ = patience; }
  /// Makes this client send its id to the service on the current connection and after every
  /// reconnect. The callback `describe` may add more fields to that introductory message.
  void introduce_as(ClientId client, Describe describe = {});
  /// Sets a callback that runs on each new connection, before any request is sent. Use it to resend
  /// state that the service may have missed while disconnected.
  void on_open(Action restate) { restate_ = std::move(restate); }

  /// Connects to the service now. Without this call, the client connects on first use.
  void open();
  /// Sends a one-way message. If the connection breaks, the message is not resent.
  void tell(const Build& build);
  /// Sends a request and returns its request id. The callback `on_answer` runs exactly once.
  std::uint64_t ask(const Build& build, Listener on_answer);
  /// Closes the connection without reconnecting, and fails all unanswered requests.
  void close();
  /// Closes the connection and resets this client, so that later requests go to `address`.
  void move_to(Address address);

  [[nodiscard]] const std::string& peer() const { return peer_; }
  [[nodiscard]] bool is_lost() const { return lost_.has_value(); }
  /// Returns where to send the reply to a request that the service has just sent to this client.
  [[nodiscard]] ReplyTo reply_to(wire::Reader request) const {
    return {link_, request.getRequest()};
  }

  /// Sets the listener for messages that are not the answer to a pending request.
  void on_notice(Listener listener) { on_notice_ = std::move(listener); }
  /// Sets the callback that runs when this client gives up on reaching the service. The error's
  /// kind is `absent` if the service is known to have exited.
  void on_lost(std::function<void(const Failure&)> listener) { on_lost_ = std::move(listener); }

 private:
  struct Request {
    /// The serialized request, kept for resending after a reconnect. It is empty if this client
    /// does not reconnect.
    std::vector<std::byte> frame;
    Listener on_answer;
  };

  void on_message(LinkId link, wire::Reader message) override;
  void on_closed(LinkId link, const Failure& why) override;
  void connect();
  void introduce();
  void lose(const Failure& why);

  Io& io_;
  Address address_;
  Target target_;
  std::string peer_;
  Duration patience_{};
  ClientId client_{};
  Describe describe_;
  Action restate_;

  /// The current connection. It is unset before the first attempt to connect, and between attempts.
  LinkId link_{};
  bool opened_ = false;
  std::uint64_t attempts_ = 0;
  ReconnectPolicy reconnect_policy_;
  bool heard_ = false;
  std::optional<Failure> lost_;
  std::uint64_t last_request_ = 0;
  std::map<std::uint64_t, Request> unanswered_;
  Listener on_notice_;
  std::function<void(const Failure&)> on_lost_;
};

}  // namespace rlrun::link

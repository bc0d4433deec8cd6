// One service, as its client sees it.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "runtime/link/links.hpp"

namespace rlrun::link {

/// Opens its link on first use and matches answers to requests. Every request gets exactly one
/// answer: once the link is lost, that is a `failure`.
class Requester final : public Handler {
 public:
  using Build = std::function<void(wire::Builder)>;
  using Listener = std::function<void(wire::Reader)>;

  /// `peer` names the service in errors.
  Requester(Io& io, Address address, Target target, std::string peer);

  void tell(const Build& build);
  void ask(const Build& build, Listener on_answer);
  void close();
  [[nodiscard]] const std::string& peer() const { return peer_; }

  /// For messages that answer no request.
  void on_notice(Listener listener) { on_notice_ = std::move(listener); }
  void on_lost(std::function<void(const Failure&)> listener) { on_lost_ = std::move(listener); }

 private:
  void on_message(LinkId link, wire::Reader message) override;
  void on_closed(LinkId link, const Failure& why) override;
  void answer_with_loss(const Listener& listener) const;

  Io& io_;
  Address address_;
  Target target_;
  std::string peer_;
  LinkId link_{};
  bool heard_ = false;
  std::optional<Failure> lost_;
  std::uint64_t last_request_ = 0;
  std::map<std::uint64_t, Listener> unanswered_;
  Listener on_notice_;
  std::function<void(const Failure&)> on_lost_;
};

}  // namespace rlrun::link

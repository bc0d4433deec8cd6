// A running cluster, as a command reaches it.
#pragma once

#include <optional>

#include "runtime/discovery/head_client.hpp"

namespace rlrun::cli {

/// What --cluster says.
using Wanted = std::optional<std::string>;

struct Question {
  Address address;
  link::Target target;
  link::RpcClient::Build build;
};

class Cluster {
 public:
  static constexpr std::chrono::seconds kAnswerLimit{5};

  /// Throws `Unreachable`, with the likely cause, unless its head answers in time.
  explicit Cluster(const Wanted& wanted);

  [[nodiscard]] const std::string& name() const { return name_; }
  /// By which other processes of this host find the same one.
  [[nodiscard]] const std::string& spelling() const { return spelling_; }
  [[nodiscard]] const discovery::Contact& contact() const { return contact_; }
  discovery::HeadClient& head() { return head_; }

  wire::Kept<wire::Status> status();
  /// The actors that `selects` takes, but for dead ones. Throws, with the nearest name, if there
  /// is none.
  std::vector<wire::Kept<wire::ActorState>> select(const std::string& pattern);
  /// Says after 10 s what it waits for. Throws if the actor ends for good.
  wire::Kept<wire::ActorState> await_alive(const std::string& actor, TimePoint deadline = kNever);

  /// Asks other processes than the head, all at once. One that is late gets a `timeout` failure.
  [[nodiscard]] std::vector<wire::Kept<wire::Message>> ask_each(
      const std::vector<Question>& questions, Duration limit) const;
  /// Throws if that is a failure.
  [[nodiscard]] wire::Kept<wire::Message> ask(const Question& question,
                                              Duration limit = kAnswerLimit) const;

 private:
  discovery::Contact contact_;
  discovery::HeadClient head_{contact_};
  std::string name_, spelling_;
};

/// The id by which a worker's inspector knows itself, and other workers know its calls.
inline std::uint64_t client_of(wire::ActorState::Reader actor) {
  return raw(link::worker_client(ActorId{actor.getId()}, actor.getIncarnation()));
}

}  // namespace rlrun::cli

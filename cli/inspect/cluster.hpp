// The client through which CLI commands connect to a running cluster and query it.
#pragma once

#include <optional>

#include "runtime/discovery/head_client.hpp"

namespace rlrun::cli {

/// The value of --cluster, or nullopt for the default cluster.
using Wanted = std::optional<std::string>;

/// One request to a service or a worker, for `Cluster::ask`.
struct Question {
  Address address;
  link::Target target;
  link::RpcClient::Build build;
};

/// A command's connection to a running cluster.
class Cluster {
 public:
  static constexpr std::chrono::seconds kAnswerLimit{5};

  /// Connects to the head. Throws `Unreachable`, with the likely cause, unless it answers in time.
  explicit Cluster(const Wanted& wanted);

  [[nodiscard]] const std::string& name() const { return name_; }
  /// Returns the value of --cluster with which other processes on this host find this cluster.
  [[nodiscard]] const std::string& spelling() const { return spelling_; }
  [[nodiscard]] const discovery::Contact& contact() const { return contact_; }
  discovery::HeadClient& head() { return head_; }

  wire::Kept<wire::Status> status();
  /// Returns the actors that `pattern` matches (see `selects`), except dead ones. If there is none,
  /// it throws an error that suggests the nearest name.
  std::vector<wire::Kept<wire::ActorState>> select(const std::string& pattern);
  /// Waits until the actor is alive, and returns its state. After 10 s it prints why the actor is
  /// not up yet. Throws if the actor has died and will not be restarted.
  wire::Kept<wire::ActorState> await_alive(const std::string& actor, TimePoint deadline = kNever);

  /// Sends all the requests in parallel, straight to their target processes, and returns the
  /// answers in order. A request that is not answered within `limit` gets a timeout error as its
  /// answer.
  [[nodiscard]] std::vector<wire::Kept<wire::Message>> ask_each(
      const std::vector<Question>& questions, Duration limit) const;
  /// Sends one request as `ask_each` does, and returns its answer. Throws if that is a failure.
  [[nodiscard]] wire::Kept<wire::Message> ask(const Question& question,
                                              Duration limit = kAnswerLimit) const;

 private:
  discovery::Contact contact_;
  discovery::HeadClient head_{contact_};
  std::string name_, spelling_;
};

/// Returns the client id of the actor's current process. The id changes when the actor restarts. A
/// request to inspect the actor must include this id. Other workers also use it to identify the
/// calls that they received from the actor.
inline std::uint64_t client_of(wire::ActorState::Reader actor) {
  return raw(link::worker_client(ActorId{actor.getId()}, actor.getIncarnation()));
}

}  // namespace rlrun::cli

// A client for the head's control service.
#pragma once

#include "runtime/link/loop.hpp"

namespace rlrun::discovery {

/// The address and credentials needed to connect to a cluster's head.
struct Contact {
  Address head;
  link::Credentials credentials;
  std::string description;  ///< The cluster's name in messages, such as "cluster job12.0".
};

/// A blocking RPC client for the head's control service, with its own event loop.
struct HeadClient {
  static constexpr std::chrono::seconds kAnswerLimit{10};

  explicit HeadClient(const Contact& contact)
      : description(contact.description),
        credentials(contact.credentials),
        loop(credentials),
        control(loop.network(), contact.head, link::Target::control, description) {}

  /// Sends a request that the head answers at once, and returns the answer. Throws `Unreachable` if
  /// none comes within `limit`.
  wire::Kept<wire::Message> ask(const link::RpcClient::Build& build, Duration limit = kAnswerLimit);
  wire::Kept<wire::ClusterInfo> cluster(Duration limit = kAnswerLimit);

  std::string description;
  link::Credentials credentials;
  link::Loop loop;
  link::RpcClient control;
};

}  // namespace rlrun::discovery

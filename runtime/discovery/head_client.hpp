// A process's way to the head's control service.
#pragma once

#include "runtime/link/loop.hpp"

namespace rlrun::discovery {

struct Contact {
  Address head;
  link::Credentials credentials;
  std::string description;  ///< Such as "cluster job12.0".
};

struct HeadClient {
  static constexpr std::chrono::seconds kAnswerLimit{10};

  explicit HeadClient(const Contact& contact)
      : description(contact.description),
        loop(contact.credentials),
        control(loop.network(), contact.head, link::Target::control, description) {}

  /// For a request that the head answers at once. Throws `Unreachable` if it does not.
  wire::Kept<wire::Message> ask(const link::RpcClient::Build& build, Duration limit = kAnswerLimit);
  wire::Kept<wire::ClusterInfo> cluster(Duration limit = kAnswerLimit);

  std::string description;
  link::Loop loop;
  link::RpcClient control;
};

}  // namespace rlrun::discovery

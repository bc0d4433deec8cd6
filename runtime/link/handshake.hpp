// The handshake: the first message on a connection between two of the cluster's processes, and the
// check that authenticates its sender.
#pragma once

#include <optional>
#include <string>

#include "runtime/link/links.hpp"

namespace rlrun::link {

/// The credentials that a process sends in a handshake, and expects its peers to send too.
struct Credentials {
  std::string key;  ///< The pre-shared key, derived from the cluster's token.
  /// The cluster's id. It is unset if this process knows only the head's address.
  ClusterId cluster{};

  static Credentials from_token(const std::string& token, ClusterId cluster = {});
};

/// Writes the handshake's first message, `hello`, which contains the pre-shared key. It is sent
/// only to a peer that runs as the same user, or that has proved through TLS that it has the key.
void write_hello(wire::Builder message, const Credentials& credentials, Target target);

/// Checks a peer's handshake message. Returns the error text to send back if the peer is refused,
/// or nothing if it is accepted.
std::optional<std::string> refusal_of(wire::Reader message, const Credentials& credentials);

}  // namespace rlrun::link

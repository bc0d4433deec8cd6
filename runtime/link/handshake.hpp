// The handshake: the first message on a link, and the check that authenticates it.
#pragma once

#include <optional>
#include <string>

#include "runtime/link/links.hpp"

namespace rlrun::link {

/// What a process presents in a handshake, and expects from its peers.
struct Credentials {
  std::string key;  ///< The pre-shared key, derived from the cluster's token.
  /// The cluster's id. It is unset if this process knows only the head's address.
  ClusterId cluster{};

  static Credentials from_token(const std::string& token, ClusterId cluster = {});
};

/// Writes the `hello` message. It contains the key, which reaches only a peer that runs as the same
/// user or has proved in the TLS handshake that it has the key.
void write_hello(wire::Builder message, const Credentials& credentials, Target target);

/// Returns why the sender of `message` is refused, worded for that sender, or nothing if it is
/// accepted.
std::optional<std::string> refusal_of(wire::Reader message, const Credentials& credentials);

}  // namespace rlrun::link

// The first message on a link, and who is let in.
#pragma once

#include <optional>
#include <string>

#include "runtime/link/links.hpp"

namespace rlrun::link {

struct Credentials {
  std::string key;      ///< Derived from the token.
  ClusterId cluster{};  ///< Unset if only the head's address is known.

  static Credentials from_token(const std::string& token, ClusterId cluster = {});
};

/// The key goes only to a peer that is the same user, or that has shown in TLS that it has it.
void write_hello(wire::Builder message, const Credentials& credentials, Target target);

/// Why the sender of `message` is not let in, in words for that sender.
std::optional<std::string> refusal_of(wire::Reader message, const Credentials& credentials);

}  // namespace rlrun::link

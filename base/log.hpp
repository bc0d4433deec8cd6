#pragma once

#include <string>
#include <string_view>

namespace rlrun {

/// Writes "rlrun: MESSAGE" to stderr in one piece, with control characters escaped and secrets
/// redacted.
void report(std::string_view message);

/// Registers a secret for `without_secrets` to redact. Each of rlrun's shared libraries keeps its
/// own list of secrets.
void add_secret(std::string secret);
/// Returns `text` with each registered secret replaced by "[redacted]".
std::string without_secrets(std::string_view text);

}  // namespace rlrun

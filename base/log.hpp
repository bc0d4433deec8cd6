#pragma once

#include <string>
#include <string_view>

namespace rlrun {

/// Writes "rlrun: MESSAGE" to stderr in one piece, with control characters spelled out, and without
/// secrets.
void report(std::string_view message);

/// Adds to what `without_secrets` replaces. Each of rlrun's libraries has a list of its own.
void add_secret(std::string secret);
/// With "[redacted]" in place of each.
std::string without_secrets(std::string_view text);

}  // namespace rlrun

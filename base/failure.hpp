// An error as a plain value, so that it can be sent between processes.
#pragma once

#include <cstdint>
#include <string>

namespace rlrun {

struct Failure {
  /// Which exception class of <rlrun/errors.hpp> the failure stands for. The numbers go on the
  /// wire, so never change them.
  enum class Kind : std::uint8_t {
    error,
    remote,
    actor_died,
    restarted,
    unreachable,
    unplaceable,
    object_lost,
    store_full,
    timeout,
    closed,
    cancelled,
    overdue,
    // The kinds `absent` and `other_signature` are internal, and never reach users' code.
    absent,  ///< Nothing listens at the address, so trying again is of no use.
    /// The caller and the actor disagree on the method's signature. `text` describes the actor's
    /// types.
    other_signature,
  };

  Kind kind = Kind::error;
  std::string text;
  /// For an exception from Python, its pickled form, from which a Python caller restores its class.
  std::string exception{};
  /// For a broken link, whether the peer's host closed it, and so had accepted it. This is not
  /// sent.
  bool is_hang_up = false;

  /// Throws the exception that corresponds to `kind`.
  [[noreturn]] void raise() const;
};

/// Returns the message of the exception that is being handled, truncated at 64 KiB.
std::string exception_text();

}  // namespace rlrun

// An error as a value, for the way between processes.
#pragma once

#include <cstdint>
#include <string>

namespace rlrun {

struct Failure {
  /// One for each class of <rlrun/errors.hpp>. The numbers are on the wire, and never change.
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
    // These two never reach users' code.
    absent,           ///< Nothing listens at the address, so trying again is of no use.
    other_signature,  ///< The text describes the types that the actor has.
  };

  Kind kind = Kind::error;
  std::string text;

  [[noreturn]] void raise() const;
};

}  // namespace rlrun

// rlrun's exception classes. Errors that a caller would handle differently have different classes.
#pragma once

#include <stdexcept>

namespace rlrun {

/// The base class of rlrun's errors.
struct Error : std::runtime_error {
  using runtime_error::runtime_error;
};

/// The call threw. The actor lives on.
struct RemoteError : Error {
  using Error::Error;
};

/// A wait timed out. The call itself goes on.
struct Timeout : Error {
  using Error::Error;
};

/// The call was ended because it exceeded its `call_limit`.
struct Overdue : Error {
  using Error::Error;
};

/// The call was cancelled, either directly or because one of its arguments is the result of a
/// cancelled call.
struct Cancelled : Error {
  using Error::Error;
};

/// The actor has died. It will not come back, unless the error is the subclass `Restarted`.
struct ActorDied : Error {
  using Error::Error;
};

/// The actor died and is being restarted.
struct Restarted : ActorDied {
  using ActorDied::ActorDied;
};

/// The peer is not known to be dead, but no connection to it can be made.
struct Unreachable : Error {
  using Error::Error;
};

/// An actor timed out while waiting for an overloaded actor to catch up on its queued calls.
struct Backlog : Error {
  using Error::Error;
};

/// The cluster's nodes could never provide the resources that an actor or placement group requests.
struct Unplaceable : Error {
  using Error::Error;
};

/// The last copy of an object is gone.
struct ObjectLost : Error {
  using Error::Error;
};

/// The node's store has no room for an object.
struct StoreFull : Error {
  using Error::Error;
};

/// A send was attempted on a closed channel.
struct Closed : Error {
  using Error::Error;
};

}  // namespace rlrun

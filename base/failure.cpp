#include "base/failure.hpp"

#include <rlrun/errors.hpp>

namespace rlrun {

void Failure::raise() const {
  switch (kind) {
    case Kind::remote:
      throw RemoteError(text);
    case Kind::actor_died:
      throw ActorDied(text);
    case Kind::restarted:
      throw Restarted(text);
    case Kind::unreachable:
    case Kind::absent:
      throw Unreachable(text);
    case Kind::unplaceable:
      throw Unplaceable(text);
    case Kind::object_lost:
      throw ObjectLost(text);
    case Kind::store_full:
      throw StoreFull(text);
    case Kind::cancelled:
      throw Cancelled(text);
    case Kind::closed:
      throw Closed(text);
    case Kind::timeout:
      throw Timeout(text);
    case Kind::overdue:
      throw Overdue(text);
    case Kind::error:
    case Kind::other_signature:
      break;
  }
  throw Error(text);
}

std::string exception_text() {
  constexpr std::size_t kMaxBytes = std::size_t{64} << 10U;
  try {
    throw;
  } catch (const std::exception& error) {
    return std::string(std::string_view(error.what()).substr(0, kMaxBytes));
  } catch (...) {
    return "something that is not a std::exception";
  }
}

}  // namespace rlrun

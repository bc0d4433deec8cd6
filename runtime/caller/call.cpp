#include "runtime/caller/call.hpp"

#include "runtime/refs/travel.hpp"

namespace rlrun::caller {

std::optional<Failure> Call::obstacle() const {
  if (arguments.refs.empty()) return std::nullopt;
  for (const std::uint32_t index : needed) {
    if (const Failure* failure = arguments.refs[index]->failure()) return *failure;
  }
  return refs::exceeds_limits(arguments, wire::kMaxCallBytes);
}

}  // namespace rlrun::caller

#pragma once

#include <cstdint>
#include <random>

namespace rlrun {

// In every id type in this file, zero means "none".
enum class ActorId : std::uint64_t {};
enum class ChannelId : std::uint64_t {};
/// Identifies one process, or one service of a daemon, across all the connections that it opens.
enum class ClientId : std::uint64_t {};
enum class ClusterId : std::uint64_t {};
enum class DriverId : std::uint64_t {};
enum class LinkId : std::uint64_t {};
enum class NodeId : std::uint64_t {};
enum class ObjectId : std::uint64_t {};
enum class RefId : std::uint64_t {};
enum class SupervisorId : std::uint64_t {};
enum class TransferId : std::uint64_t {};

template <class Id>
constexpr std::uint64_t raw(Id id) {
  return static_cast<std::uint64_t>(id);
}

std::uint64_t random_number();

/// A generator of random ids, which are unique without coordination and always odd. A simulation
/// passes a fixed seed.
class IdSource {
 public:
  explicit IdSource(std::uint64_t seed) : random_(seed) {}

  template <class Id>
  Id next() {
    return Id{random_() | 1U};
  }

 private:
  std::mt19937_64 random_;
};

}  // namespace rlrun

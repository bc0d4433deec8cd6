// Placement groups: bundles of resources, on one or more nodes, that are reserved together.
#pragma once

#include <rlrun/codec.hpp>
#include <rlrun/duration.hpp>
#include <rlrun/resources.hpp>

#include <vector>

namespace rlrun {
namespace detail {

/// A reference-counted handle to a placement group's bundles. The head frees the bundles once no
/// process holds a handle to them and no actor is placed in them.
struct Reservation {
  FuturePtr token{};
  std::uint64_t id = 0;
};

}  // namespace detail

template <>
struct Codec<detail::Reservation> {
  static void write(Writer& to, const detail::Reservation& reservation) {
    to.write_ref(reservation.token);
    to.write(reservation.id);
  }
  static detail::Reservation read(Reader& from) {
    return {from.read_ref(), from.read<std::uint64_t>()};
  }
};

/// The bundles that a placement group asks for, and how they are to be placed.
struct PlacementSpec {
  std::vector<Resources> bundles{};
  Placement strategy = Placement::pack;
  Labels labels{};  ///< The labels that a node must have, all of them, to get a bundle.
};

/// One bundle of a placement group. It also counts as a handle to the whole group.
struct Bundle {
  detail::Reservation reservation{};
  int index = 0;
};

/// A handle to a placement group, which can be passed to any process. The bundles are released when
/// the last handle, and the last actor or task in them, is gone.
class PlacementGroup {
 public:
  PlacementGroup() = default;
  PlacementGroup(detail::Reservation reservation, std::size_t size)
      : reservation_(std::move(reservation)), size_(size) {}

  /// Waits until the group is placed, or throws a `Timeout` that says what it lacks. Actors may be
  /// spawned in the group before it is placed.
  void wait(Duration limit = forever) const;
  Bundle operator[](std::size_t index) const;
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] const detail::Reservation& reservation() const { return reservation_; }

 private:
  detail::Reservation reservation_;
  std::size_t size_ = 0;
};

template <>
struct Codec<PlacementGroup> {
  static void write(Writer& to, const PlacementGroup& group) {
    to.write(group.reservation());
    to.write(group.size());
  }
  static PlacementGroup read(Reader& from) {
    return PlacementGroup{from.read<detail::Reservation>(), from.read<std::size_t>()};
  }
};

/// Creates a placement group, whose bundles are reserved all or none. It does not wait for that,
/// but throws `Unplaceable` if the group could never be placed.
[[nodiscard]] PlacementGroup reserve(const PlacementSpec& spec);

}  // namespace rlrun

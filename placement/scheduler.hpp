// Decides where a request goes. It has no clock and does no I/O.
#pragma once

#include <rlrun/resources.hpp>

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "base/ids.hpp"
#include "placement/offer.hpp"

namespace rlrun::placement {

struct Request {
  Resources resources{};
  NodeId node{};    ///< This node alone, if set.
  Labels labels{};  ///< Only nodes that have all of these.
};

struct Grant {
  NodeId node{};
  Resources resources{};
  std::vector<std::string> gpu_ids{};
};

struct Refusal {
  bool for_good = false;  ///< Not even an empty cluster could hold the request.
  std::string reason;
};

/// What is wrong with these amounts, if anything.
std::optional<std::string> check_amounts(const Resources& resources);

/// Puts each request on the fitting node that has the fewest grants, which spreads roles out.
class Scheduler {
 public:
  void add_node(const Offer& offer);
  void remove_node(NodeId node);

  [[nodiscard]] std::variant<Grant, Refusal> place(const Request& request);
  /// Does nothing if the grant's node is gone.
  void release(const Grant& grant);

 private:
  /// Whole units, so that fractions add up exactly.
  using Amounts = std::map<std::string, std::int64_t>;

  struct Slot {
    Offer offer;
    Amounts total, free;
    std::vector<std::int64_t> gpu_free;
    std::size_t grants = 0;
    std::uint64_t arrival = 0;

    /// The first resource of which there is too little, and how much there is.
    [[nodiscard]] std::optional<Amounts::value_type> shortage(const Amounts& wanted,
                                                              bool now) const;
  };

  static Amounts amounts_of(const Resources& resources);
  Grant take(Slot& slot, const Resources& resources);
  void count_grant(Slot& slot, int change);
  [[nodiscard]] Refusal refuse(const Request& request) const;

  std::map<NodeId, Slot> slots_;
  std::map<std::pair<std::size_t, std::uint64_t>, NodeId> by_load_;
  std::uint64_t arrivals_ = 0;
};

}  // namespace rlrun::placement

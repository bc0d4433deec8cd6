// Decides who gets what, and in which order. It has no clock and does no I/O.
//
// 1. A group gets all its bundles or none, so two groups cannot each hold a part and deadlock (P2).
// 2. Requests are served oldest first. One that does not fit claims what it needs on the nodes that
//    come closest, and later actors and groups may use only the rest. So none starves.
// 3. Tasks give their workers back on request, so they may use what is claimed until it is they
//    alone who are in the way. Then their leases are recalled.
// 4. A task's own tasks come before other tasks, so that it gets the CPUs that it lends.
// 5. Bundles that are lost with a node are placed again, at the group's old place in line.
#pragma once

#include <unordered_map>

#include "placement/pools.hpp"

namespace rlrun::placement {

enum class RequestKind {
  lasting,        ///< An actor or a group.
  first_lease,    ///< A worker for tasks that have none.
  further_lease,  ///< One more, which claims nothing.
};

struct RequestInfo {
  RequestId request_id{};
  std::string name{};
  std::uint64_t order = 0;  ///< Lower is older. No two requests have the same.
  RequestKind request_kind = RequestKind::lasting;
  int depth = 0;  ///< How many tasks wait for this one.
};

struct Decisions {
  std::vector<std::pair<RequestId, Grant>> granted;  ///< A group's grant is empty.
  std::vector<std::pair<RequestId, std::string>> refused;
  std::vector<RequestId> waiting;  ///< Those that are new, or first in line with a new reason.
  std::vector<RequestId> recalled;
  std::vector<RequestId>
      dissolved;  ///< Groups that were withdrawn, and that nothing uses any more.
};

class Scheduler {
 public:
  /// Until `expected_nodes` have come, nothing is refused for want of a node.
  explicit Scheduler(std::size_t expected_nodes = 0, const std::vector<Pool>& pools = {})
      : nodes_to_come_(expected_nodes), pools_(pools) {}

  /// A node that takes the place of another is none of the expected ones.
  void add_node(const NodeResources& offer, bool replaces = false);
  /// Returns what was granted there. Each of those keeps its group alive until it asks again or is
  /// withdrawn.
  std::vector<RequestId> remove_node(NodeId node);
  /// Between these, what only that lost node could hold waits, and is not refused.
  void expect(const NodeResources& lost) { pools_.expect(lost); }
  void stop_expecting(NodeId lost);
  /// What waits for a node by its id now waits for the one that has taken its place.
  void hand_over(NodeId former, NodeId heir);
  [[nodiscard]] std::vector<RequestId> tenants(NodeId node) const;
  /// By tenants and by bundles. Nothing if the node is gone.
  [[nodiscard]] Resources taken_on(NodeId node) const { return nodes_.taken_on(node); }
  /// It has neither a tenant nor a bundle.
  [[nodiscard]] bool is_idle(NodeId node) const;
  /// How many more nodes of each pool would let all start that waits and then could.
  [[nodiscard]] std::map<std::string, std::size_t> wanted_nodes() const;

  /// Why it could never be granted, if so (P4).
  [[nodiscard]] std::optional<std::string> why_infeasible(const Request& request) const;
  [[nodiscard]] std::optional<std::string> why_infeasible(const GroupRequest& request) const;

  void ask(const RequestInfo& info, const Request& request);
  void ask(const RequestInfo& info, const GroupRequest& request);
  /// Ends a wait or a grant. A group's bundles are freed once nothing is in them or waits for them.
  void withdraw(RequestId request_id);
  /// A lent lease's CPUs are free. It gets them back at once, even if they have been given away.
  void set_lent(RequestId request_id, bool lent);

  Decisions decide();

  /// Nowhere, and no bundles, while it waits.
  [[nodiscard]] Position position(RequestId request_id) const;
  [[nodiscard]] std::vector<Position> bundles(RequestId group) const;
  /// These make again what an earlier scheduler granted, groups first. What lies on no node is as
  /// if lost with one.
  Grant restore(const RequestInfo& info, const Request& request, const Position& position);
  void restore(const RequestInfo& info, const GroupRequest& request,
               const std::vector<Position>& bundles);

  [[nodiscard]] bool knows(RequestId request_id) const {
    return waiting_.contains(request_id) || is_granted(request_id);
  }
  [[nodiscard]] bool is_granted(RequestId request_id) const;
  /// As of the last decision; empty if it does not wait.
  [[nodiscard]] std::string reason(RequestId request_id) const;

 private:
  /// Requests of one shape wait in one line, of which only the first is ever looked at.
  struct Shape {
    Amounts amounts{};
    Filter filter{};
    RequestKind request_kind = RequestKind::lasting;
    RequestId group{};
    int bundle = Request::kAnyBundle;
    bool is_the_group = false;

    auto operator<=>(const Shape&) const = default;
  };
  using Turn = std::pair<int, std::uint64_t>;
  struct Line {
    std::map<Turn, RequestId> request_ids;
    std::string reason;
  };
  using Lines = std::map<Shape, Line>;
  struct Waiter {
    RequestInfo info;
    NodeId preferred{};
    Lines::iterator line;
  };

  struct Bundle {
    Assignment assignment;
    ResourcePool resource_pool;
  };
  struct Group {
    std::vector<Amounts> wanted;
    Placement strategy = Placement::pack;
    Filter filter{};
    RequestInfo info{};
    std::map<std::size_t, Bundle> bundles{};  ///< Those that are placed, by index.
    std::size_t users = 1;                    ///< Its owner, and whoever is in it or waits for it.
    bool owned = true;
    std::optional<std::string> refusal{};

    /// Those of `wanted` that are not placed, in their order.
    [[nodiscard]] std::vector<Amounts> missing() const;
  };
  struct Holding {
    Assignment assignment;  ///< On no node, once that is lost.
    RequestId group{};
    std::size_t bundle = 0;
    bool is_lease = false;
    bool lent = false;
    bool recalled = false;
  };

  /// The state of one round of decisions.
  struct Round {
    Decisions decisions{};
    Claims claims{};       ///< Bind actors and groups.
    Claims firm_claims{};  ///< Bind tasks too.
    std::string first_claimant{};
    std::vector<RequestId> groups_left{};  ///< By those who were refused.
  };

  static Group group_of(const GroupRequest& request);
  static Shape shape_of(const Request& request, RequestKind request_kind);
  [[nodiscard]] std::optional<std::string> why_infeasible(const Shape& shape) const;
  [[nodiscard]] std::optional<std::string> why_infeasible(const Group& group) const;
  [[nodiscard]] std::optional<std::string> why_infeasible_in_group(const Shape& shape) const;
  void enqueue(const RequestInfo& info, const Shape& shape, NodeId preferred);
  void enqueue(const Group& group);
  void dequeue(RequestId request_id);

  /// Each of these grants the request and returns nothing, or returns why it waits.
  std::optional<std::string> try_on_nodes(const Shape& shape, const Waiter& waiter, Round& round);
  std::optional<std::string> try_in_group(const Shape& shape, const Waiter& waiter, Round& round);
  std::optional<std::string> try_group(Group& group, Round& round);
  static std::optional<std::vector<Assignment>> fit_missing(const Group& group,
                                                            const ClusterResources& nodes,
                                                            ClusterResources::View view,
                                                            const Claims& claims);
  /// True if the next in line may be tried.
  bool serve(Lines::iterator line, Round& round);
  void claim(const std::vector<Assignment>& assignments, const RequestInfo& claimant, Round& round);
  /// The leases that would have to end for `wanted` to fit there. Nothing if that would not do.
  [[nodiscard]] std::optional<std::vector<RequestId>> leases_in_the_way(NodeId node,
                                                                        Amounts wanted) const;

  void place(Group& group, std::size_t index, const Assignment& assignment);
  Grant hold(RequestId request_id, const Holding& holding);
  void change(const Holding& holding, const Allocation& allocation, bool take, int tenants);
  void leave_group(RequestId group);

  ClusterResources nodes_;
  std::size_t nodes_to_come_;
  Pools pools_;
  Lines lines_;
  std::unordered_map<RequestId, Waiter> waiting_;
  std::unordered_map<RequestId, Holding> holdings_;
  std::map<NodeId, std::set<RequestId>> tenants_;
  std::map<NodeId, std::set<RequestId>> leases_;  ///< Those outside bundles.
  std::map<RequestId, Group> groups_;
  std::map<NodeId, std::set<RequestId>> groups_on_;
  std::vector<RequestId> newcomers_;
  std::vector<RequestId> dissolved_;
  bool changed_ = false;  ///< In a way that could end a wait, since the last decision.
};

}  // namespace rlrun::placement

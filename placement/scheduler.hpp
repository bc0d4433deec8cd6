// Decides who gets what, and in which order. It has no clock and does no I/O.
//
// 1. A group gets all its bundles or none, so two groups cannot each hold a part and deadlock (guarantee P2).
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
  lasting,        ///< An actor or a placement group.
  first_lease,    ///< A worker lease for tasks that have no worker yet.
  further_lease,  ///< An additional worker lease. No resources are set aside for it while it waits.
};

/// A request's identity and its priority in the queue.
struct RequestInfo {
  RequestId request_id{};
  std::string name{};
  std::uint64_t order = 0;  ///< The arrival order: lower is older. It is unique.
  RequestKind request_kind = RequestKind::lasting;
  int depth = 0;  ///< The task nesting depth: how many tasks wait for this one.
};

/// The results of one call of `Scheduler::decide`.
struct Decisions {
  std::vector<std::pair<RequestId, Grant>> granted;  ///< A group's grant is empty.
  std::vector<std::pair<RequestId, std::string>> refused;
  /// Requests that have begun to wait, or that are first in line and wait for a new reason.
  std::vector<RequestId> waiting;
  /// Leases that should be given back, because they block a waiting request.
  std::vector<RequestId> recalled;
  /// Groups that were withdrawn, and that nothing uses any more.
  std::vector<RequestId> dissolved;
};

/// The cluster's resource scheduler. It queues requests for actors, worker leases and placement
/// groups, and grants or refuses them in `decide`.
class Scheduler {
 public:
  /// Until `expected_nodes` have joined, no request is refused for lack of a suitable node.
  explicit Scheduler(std::size_t expected_nodes = 0, const std::vector<Pool>& pools = {})
      : nodes_to_come_(expected_nodes), pools_(pools) {}

  /// Adds a node. One that `replaces` another does not count towards `expected_nodes`.
  void add_node(const NodeResources& offer, bool replaces = false);
  /// Removes a node, and returns the requests that were granted on it. Each of those keeps its
  /// placement group alive until the request is submitted again or withdrawn.
  std::vector<RequestId> remove_node(NodeId node);
  /// From `expect` until `stop_expecting`, a request that only the lost node could hold waits
  /// instead of being refused.
  void expect(const NodeResources& lost) { pools_.expect(lost); }
  void stop_expecting(NodeId lost);
  /// Redirects the requests that name the node `former` by id to `heir`, which has replaced it.
  void hand_over(NodeId former, NodeId heir);
  /// Returns the requests that hold a grant on the node, in a bundle or not.
  [[nodiscard]] std::vector<RequestId> tenants(NodeId node) const;
  /// Returns the resources that grants and bundles take on the node, or none if the node is gone.
  [[nodiscard]] Resources taken_on(NodeId node) const { return nodes_.taken_on(node); }
  /// Returns whether the node has neither a grant nor a bundle.
  [[nodiscard]] bool is_idle(NodeId node) const;
  /// Returns how many more nodes of each pool are needed to start every waiting request that more
  /// nodes could help.
  [[nodiscard]] std::map<std::string, std::size_t> wanted_nodes() const;

  /// Returns why the request could never be granted, or nothing if it is feasible (guarantee P4).
  [[nodiscard]] std::optional<std::string> why_infeasible(const Request& request) const;
  [[nodiscard]] std::optional<std::string> why_infeasible(const GroupRequest& request) const;

  void ask(const RequestInfo& info, const Request& request);
  void ask(const RequestInfo& info, const GroupRequest& request);
  /// Cancels a waiting request, or releases its grant. A group's bundles are freed once no request
  /// is in them or waits for them.
  void withdraw(RequestId request_id);
  /// Lends out a lease's CPUs, which then count as free, or takes them back. The lease gets them
  /// back at once, even if they have since been granted to another request.
  void set_lent(RequestId request_id, bool lent);

  /// Serves the waiting requests, and returns what has changed since the last call.
  Decisions decide();

  /// These two return where a grant, or each bundle of a group, is placed. The position of an
  /// unplaced grant or bundle has no node. A group with no placed bundle gives an empty list.
  [[nodiscard]] Position position(RequestId request_id) const;
  [[nodiscard]] std::vector<Position> bundles(RequestId group) const;
  /// These two restore what an earlier scheduler granted; restore groups first. A position on no
  /// known node is treated as if its node had been lost.
  Grant restore(const RequestInfo& info, const Request& request, const Position& position);
  void restore(const RequestInfo& info, const GroupRequest& request,
               const std::vector<Position>& bundles);

  [[nodiscard]] bool knows(RequestId request_id) const {
    return waiting_.contains(request_id) || is_granted(request_id);
  }
  [[nodiscard]] bool is_granted(RequestId request_id) const;
  /// Returns why the request waits, as of the last decision. It is empty if it does not wait.
  [[nodiscard]] std::string reason(RequestId request_id) const;

 private:
  /// The scheduling class of a request. Requests of the same shape wait in one queue (a `Line`),
  /// and only the first request in each queue is examined.
  struct Shape {
    Amounts amounts{};
    Filter filter{};
    RequestKind request_kind = RequestKind::lasting;
    RequestId group{};
    int bundle = Request::kAnyBundle;
    bool is_the_group = false;

    auto operator<=>(const Shape&) const = default;
  };
  /// A request's priority: its negated depth, then its order. Lower goes first.
  using Turn = std::pair<int, std::uint64_t>;
  /// The queue of waiting requests of one shape, and why the first of them waits.
  struct Line {
    std::map<Turn, RequestId> request_ids;
    std::string reason;
  };
  using Lines = std::map<Shape, Line>;
  /// A waiting request.
  struct Waiter {
    RequestInfo info;
    NodeId preferred{};
    Lines::iterator line;
  };

  /// A placed bundle, and what is still free in it.
  struct Bundle {
    Assignment assignment;
    ResourcePool resource_pool;
  };
  /// The state of a placement group.
  struct Group {
    std::vector<Amounts> wanted;
    Placement strategy = Placement::pack;
    Filter filter{};
    RequestInfo info{};
    std::map<std::size_t, Bundle> bundles{};  ///< The bundles that are placed, by index.
    /// A reference count: the owner, and each request that is in the group or waits for it.
    std::size_t users = 1;
    bool owned = true;
    std::optional<std::string> refusal{};

    /// Returns the bundles of `wanted` that are not placed, in order.
    [[nodiscard]] std::vector<Amounts> missing() const;
  };
  /// The resources that a granted request holds.
  struct Holding {
    Assignment assignment;  ///< Empty once its node is lost.
    RequestId group{};
    std::size_t bundle = 0;
    bool is_lease = false;
    bool lent = false;
    bool recalled = false;
  };

  /// The state of one round of decisions.
  struct Round {
    Decisions decisions{};
    Claims claims{};       ///< The claims that actors and groups must respect.
    Claims firm_claims{};  ///< The claims that task leases must respect too.
    std::string first_claimant{};
    std::vector<RequestId> groups_left{};  ///< The group of each refused request that was in one.
  };

  static Group group_of(const GroupRequest& request);
  static Shape shape_of(const Request& request, RequestKind request_kind);
  [[nodiscard]] std::optional<std::string> why_infeasible(const Shape& shape) const;
  [[nodiscard]] std::optional<std::string> why_infeasible(const Group& group) const;
  [[nodiscard]] std::optional<std::string> why_infeasible_in_group(const Shape& shape) const;
  void enqueue(const RequestInfo& info, const Shape& shape, NodeId preferred);
  void enqueue(const Group& group);
  void dequeue(RequestId request_id);

  /// Each `try_` function grants the request and returns nothing, or returns why it must wait.
  std::optional<std::string> try_on_nodes(const Shape& shape, const Waiter& waiter, Round& round);
  std::optional<std::string> try_in_group(const Shape& shape, const Waiter& waiter, Round& round);
  std::optional<std::string> try_group(Group& group, Round& round);
  static std::optional<std::vector<Assignment>> fit_missing(const Group& group,
                                                            const ClusterResources& nodes,
                                                            ClusterResources::View view,
                                                            const Claims& claims);
  /// Tries the first request of `line`. Returns true if it was granted or refused, so that the next
  /// may be tried.
  bool serve(Lines::iterator line, Round& round);
  /// Reserves `assignments` for a waiting request. If nothing but task leases is in the request's
  /// way, it recalls those leases.
  void claim(const std::vector<Assignment>& assignments, const RequestInfo& claimant, Round& round);
  /// Returns the leases that would have to end for `wanted` to fit on `node`, or nothing if ending
  /// leases would not be enough.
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
  std::map<NodeId, std::set<RequestId>> leases_;  ///< The leases outside bundles.
  std::map<RequestId, Group> groups_;
  std::map<NodeId, std::set<RequestId>> groups_on_;
  std::vector<RequestId> newcomers_;
  std::vector<RequestId> dissolved_;
  /// Whether anything that could end a wait has changed since the last decision.
  bool changed_ = false;
};

}  // namespace rlrun::placement

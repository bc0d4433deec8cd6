// The scheduler decides which requests get which resources, and in which order. It has no clock and
// does no I/O.
//
// 1. A placement group gets all its bundles or none, so two groups cannot each hold a part and
//    deadlock (guarantee P2).
// 2. Requests are served oldest first. One that does not fit reserves ("claims") what it needs on
//    the nodes that come closest to fitting it, and later actors and groups may use only the rest.
//    So no request starves.
// 3. Tasks give back their leased workers when asked, so they may use reserved resources. Once only
//    such leases block the waiting request, the scheduler asks for them back ("recalls" them).
// 4. A nested task is served before less deeply nested ones, so that it gets the CPUs that its
//    parent task releases while waiting for it.
// 5. Bundles that are lost with a node are placed again, at the group's original position in the
//    queue.
#pragma once

#include <unordered_map>

#include "placement/pools.hpp"

namespace rlrun::placement {

enum class RequestKind {
  /// A request for an actor or a placement group, which keeps its resources until it ends.
  lasting,
  /// A request to lease the first worker for a queue of tasks.
  first_lease,
  /// A request for an extra worker, beyond the first, to run a queue of tasks. The scheduler
  /// reserves no resources for such a request while it waits.
  further_lease,
};

/// A request's identity and its priority in the queue.
struct RequestInfo {
  RequestId request_id{};
  std::string name{};
  /// The request's unique arrival number. Older requests have lower numbers.
  std::uint64_t order = 0;
  RequestKind request_kind = RequestKind::lasting;
  /// The task's nesting depth: the number of ancestor tasks that are waiting for it.
  int depth = 0;
};

/// The results of one call of `Scheduler::decide`.
struct Decisions {
  /// The requests that were granted, with what each got. The `Grant` of a placement group is empty.
  std::vector<std::pair<RequestId, Grant>> granted;
  std::vector<std::pair<RequestId, std::string>> refused;
  /// The requests whose wait should be reported: those that have just begun to wait, and those at
  /// the front of a queue that now wait for a different reason.
  std::vector<RequestId> waiting;
  /// The leased task workers that should be returned, because a waiting request needs their
  /// resources.
  std::vector<RequestId> recalled;
  /// Placement groups that their owner has released, and that nothing uses any more.
  std::vector<RequestId> dissolved;
};

/// The cluster's resource scheduler. It queues requests for actors, worker leases and placement
/// groups, and grants or refuses them in `decide`.
class Scheduler {
 public:
  /// Until `expected_nodes` have joined, no request is refused for lack of a suitable node.
  explicit Scheduler(std::size_t expected_nodes = 0, const std::vector<Pool>& pools = {})
      : nodes_to_come_(expected_nodes), pools_(pools) {}

  /// Adds a node. Set `replaces` if it takes the place of an earlier node, so that it does not
  /// count towards the number of nodes that are expected to join.
  void add_node(const NodeResources& offer, bool replaces = false);
  /// Removes a node, and returns the requests that held resources on it. If such a request belongs
  /// to a placement group, that group stays alive until the request is resubmitted or cancelled.
  std::vector<RequestId> remove_node(NodeId node);
  /// `expect` marks a lost node as likely to rejoin, and `stop_expecting` clears that mark. While
  /// the node is marked, requests that fit on no other node wait instead of being refused.
  void expect(const NodeResources& lost) { pools_.expect(lost); }
  void stop_expecting(NodeId lost);
  /// Makes the requests that are pinned to the node `former` target its replacement, `heir`,
  /// instead.
  void hand_over(NodeId former, NodeId heir);
  /// Returns the requests that hold resources on the node, whether or not through a placement
  /// group.
  [[nodiscard]] std::vector<RequestId> tenants(NodeId node) const;
  /// Returns the resources allocated on the node to requests and to placement group bundles. The
  /// result is empty if the node is gone.
  [[nodiscard]] Resources taken_on(NodeId node) const { return nodes_.taken_on(node); }
  /// Returns true if none of the node's resources are allocated, either to a request or to a
  /// placement group bundle.
  [[nodiscard]] bool is_idle(NodeId node) const;
  /// Returns how many more nodes of each pool are needed to start every waiting request that more
  /// nodes could help.
  [[nodiscard]] std::map<std::string, std::size_t> wanted_nodes() const;

  /// Returns why the request could never be granted, or nothing if it is feasible (guarantee P4).
  [[nodiscard]] std::optional<std::string> why_infeasible(const Request& request) const;
  [[nodiscard]] std::optional<std::string> why_infeasible(const GroupRequest& request) const;

  void ask(const RequestInfo& info, const Request& request);
  void ask(const RequestInfo& info, const GroupRequest& request);
  /// Cancels a waiting request, or frees the resources of a granted one. For a placement group, the
  /// bundles are freed only when no other request uses them or waits for them.
  void withdraw(RequestId request_id);
  /// If `lent` is true, temporarily frees the CPUs of a leased worker whose task is blocked. If it
  /// is false, the worker gets them back at once, even if that oversubscribes the node.
  void set_lent(RequestId request_id, bool lent);

  /// Serves the waiting requests, and returns what has changed since the last call.
  Decisions decide();

  /// `position` returns where a granted request is placed, and `bundles` where each bundle of a
  /// placement group is. Anything that is not placed has a `Position` with no node. If no bundle of
  /// the group is placed, the list is empty.
  [[nodiscard]] Position position(RequestId request_id) const;
  [[nodiscard]] std::vector<Position> bundles(RequestId group) const;
  /// The `restore` overloads re-create the allocations that existed before the head restarted.
  /// Restore placement groups before the requests in them. An allocation on an unknown node is
  /// treated as if that node had been lost.
  Grant restore(const RequestInfo& info, const Request& request, const Position& position);
  void restore(const RequestInfo& info, const GroupRequest& request,
               const std::vector<Position>& bundles);

  [[nodiscard]] bool knows(RequestId request_id) const {
    return waiting_.contains(request_id) || is_granted(request_id);
  }
  [[nodiscard]] bool is_granted(RequestId request_id) const;
  /// Returns why the request could not be granted in the last scheduling pass, or an empty string
  /// if the request is not waiting.
  [[nodiscard]] std::string reason(RequestId request_id) const;

 private:
  /// A request's scheduling class: its resource and placement requirements. Requests of one class
  /// wait in one queue, and only the first request in each queue is examined.
  struct Shape {
    Amounts amounts{};
    Filter filter{};
    RequestKind request_kind = RequestKind::lasting;
    RequestId group{};
    int bundle = Request::kAnyBundle;
    bool is_the_group = false;

    auto operator<=>(const Shape&) const = default;
  };
  /// A request's priority: its negated task nesting depth, then its arrival order. Lower goes
  /// first.
  using Turn = std::pair<int, std::uint64_t>;
  /// The queue of waiting requests that have the same requirements, and why the first of them
  /// waits.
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
    /// The placement group's reference count. The owner counts as one, and so does each request
    /// that is placed in the group or waits for it.
    std::size_t users = 1;
    bool owned = true;
    std::optional<std::string> refusal{};

    /// Returns the bundles of `wanted` that are not placed, in order.
    [[nodiscard]] std::vector<Amounts> missing() const;
  };
  /// The resources that a granted request holds.
  struct Holding {
    /// The node on which the request was placed, and its resources there. It is cleared if that
    /// node is lost.
    Assignment assignment;
    RequestId group{};
    std::size_t bundle = 0;
    bool is_lease = false;
    bool lent = false;
    bool recalled = false;
  };

  /// The working state of one pass of `decide` over the waiting requests.
  struct Round {
    Decisions decisions{};
    /// The resources reserved for waiting requests, which later actors and placement groups may not
    /// use.
    Claims claims{};
    /// Stricter reservations, which even new task workers may not use. A waiting request gets one
    /// when only workers leased to tasks keep it from fitting.
    Claims firm_claims{};
    std::string first_claimant{};
    /// The placement groups of the requests that were refused, with one entry per request.
    std::vector<RequestId> groups_left{};
  };

  static Group group_of(const GroupRequest& request);
  static Shape shape_of(const Request& request, RequestKind request_kind);
  [[nodiscard]] std::optional<std::string> why_infeasible(const Shape& shape) const;
  [[nodiscard]] std::optional<std::string> why_infeasible(const Group& group) const;
  [[nodiscard]] std::optional<std::string> why_infeasible_in_group(const Shape& shape) const;
  void enqueue(const RequestInfo& info, const Shape& shape, NodeId preferred);
  void enqueue(const Group& group);
  void dequeue(RequestId request_id);

  /// Each `try_` function attempts to allocate resources for a request. It returns nullopt on
  /// success, and otherwise the reason why the request must keep waiting.
  std::optional<std::string> try_on_nodes(const Shape& shape, const Waiter& waiter, Round& round);
  std::optional<std::string> try_in_group(const Shape& shape, const Waiter& waiter, Round& round);
  std::optional<std::string> try_group(Group& group, Round& round);
  static std::optional<std::vector<Assignment>> fit_missing(const Group& group,
                                                            const ClusterResources& nodes,
                                                            ClusterResources::View view,
                                                            const Claims& claims);
  /// Tries to schedule the first request in the queue `line`. Returns true if it was granted or
  /// refused, so that the next may be tried.
  bool serve(Lines::iterator line, Round& round);
  /// Reserves the resources in `assignments` for a waiting request. If only workers leased to tasks
  /// keep the request from fitting, this also asks for those workers to be returned.
  void claim(const std::vector<Assignment>& assignments, const RequestInfo& claimant, Round& round);
  /// Returns the worker leases that would have to end for `wanted` to fit on `node`, or nothing if
  /// ending leases would not be enough.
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
  /// The worker leases on each node, except those in placement groups.
  std::map<NodeId, std::set<RequestId>> leases_;
  std::map<RequestId, Group> groups_;
  std::map<NodeId, std::set<RequestId>> groups_on_;
  std::vector<RequestId> newcomers_;
  std::vector<RequestId> dissolved_;
  /// Whether anything that could unblock a waiting request has changed since the last `decide`.
  bool changed_ = false;
};

}  // namespace rlrun::placement

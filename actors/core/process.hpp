// The per-process runtime state of a driver or a worker.
#pragma once

#include <rlrun/cluster.hpp>

#include <atomic>
#include <functional>
#include <list>
#include <map>
#include <memory>

#include "base/timers.hpp"
#include "runtime/caller/client.hpp"
#include "runtime/discovery/head_client.hpp"

namespace rlrun::detail {

/// The identity of this process in the cluster. For a driver, only the name and the client id are
/// set.
struct Role {
  std::string name;
  ClientId client{};
  ActorId actor{};
  int rank = 0;
  int incarnation = 0;
  /// How deeply this worker's tasks are nested within other tasks. It is 0 if this process is not a
  /// task worker.
  int depth = 0;
};

/// The singleton through which a driver or a worker talks to the cluster, like Ray's CoreWorker.
/// All members but the constant ones are guarded by the event loop's lock.
class Process : public caller::Client {
 public:
  /// Creates the singleton and starts its I/O thread. It is never destroyed, since refs may be
  /// dropped as late as in static destructors. A Python driver's next session replaces it.
  static Process& start(std::unique_ptr<discovery::HeadClient> head, wire::DriverInfo::Reader info,
                        const Role& role);
  /// The kind of driver. A `client_only` driver just calls actors, so `rlrun stop` leaves it alone.
  enum class Purpose { drive, client_only };
  /// Registers this process with the head as a driver, and creates the `Process` singleton.
  static Process& open(const discovery::Contact& cluster, Purpose purpose);
  /// Asks the head to end this driver's session and release everything that the driver created.
  /// Detached actors keep running. Calls that are unanswered then fail, as all later ones do.
  void close();
  static bool has_started();
  /// Returns the `Process` singleton. Throws if `rlrun::init` has not been called yet.
  static Process& get();

  /// A guard that lends a blocked task's CPUs, never its GPUs, back to the scheduler, so that the
  /// tasks it waits for can run.
  class Loan {
   public:
    explicit Loan(Process& process);
    Loan(const Loan&) = delete;
    ~Loan();

   private:
    Process& process_;
  };

  /// Waits, and returns whether `done()` became true by the deadline. A wait longer than
  /// `kLongWait` shows what `describe()` returns, on stderr and in `rlrun status` (guarantee C5).
  /// Both callbacks run under the lock.
  template <class Done, class Describe>
  bool wait(link::Lock& lock, TimePoint deadline, const Done& done, const Describe& describe) {
    if (done()) return true;
    std::optional<Loan> loan;
    if (role.depth > 0) {
      if (loop.block(lock, std::min(deadline, steady_now() + kWaitBeforeLending), done))
        return true;
      if (steady_now() < deadline) loan.emplace(*this);
    }
    const TimePoint long_wait = steady_now() + kLongWait;
    if (loop.block(lock, std::min(deadline, long_wait), done)) return true;
    if (deadline <= long_wait) return false;
    const LongWait shown(*this, describe());
    return loop.block(lock, deadline, done);
  }

  /// Sends a request to `service` and returns the reply. Throws if the reply reports a failure. The
  /// caller must not hold the event loop's lock.
  wire::Kept<wire::Message> ask(link::RpcClient& service, const link::RpcClient::Build& build);

  /// Waits until the holds are recorded.
  void await_recorded(link::Lock& lock, const refs::HoldList& objects);
  /// Waits until the head knows the objects in `value`, so that a request may name them. The caller
  /// must not hold the event loop's lock.
  void publish(const refs::Value& value);
  /// Waits for this driver's dead node daemon, whose node id was `old`, to be replaced. Returns
  /// true if a new daemon started before the deadline. The caller should then retry its object
  /// store request.
  bool await_new_store(link::Lock& lock, NodeId old, TimePoint deadline);

  /// Registers a setup action, such as uploading the driver's executable. It runs once, without the
  /// event loop's lock, before this process spawns its first actor or submits its first task.
  void before_first_worker(Action action) { prepare_workers_ = std::move(action); }
  void prepare_workers();

  /// Runs `work`, which must not throw, with the event loop's lock released. During that time, the
  /// node daemon treats `call` as running. The daemon enforces the call's time limit, and counts
  /// the call as a possible cause if this process dies.
  void work_for(CallId call, link::Lock& lock, const Action& work) const;

  const std::unique_ptr<discovery::HeadClient> head;
  link::Loop& loop;
  const Role role;
  /// Whether this is a driver on a host that is not a node. It then uses the object store of the
  /// head's node.
  const bool is_remote = daemon().machine != link::machine_id();
  /// The id that the head records as the creator of the actors that this process spawns. It is
  /// stable across restarts. In an actor it is the actor's id, in a task it is derived from the
  /// caller and the task's function, and in a driver it is 0.
  std::uint64_t maker = raw(role.actor);
  /// Returns this process's identity. It changes between tasks. A driver whose daemon is replaced
  /// gets a new one, and the earlier ones stay, since other threads may be reading them.
  Self& self() { return *self_.load(); }
  Timers timers{loop.network()};
  /// In a worker, shared memory with the ids of the calls that have work running on a `ThreadPool`.
  /// If this process dies, the node daemon reads it to learn which calls were running.
  std::span<CallId> blocking_work_slots;
  /// The longest shutdown grace period (`Program::stop_grace`) of any service that this process has
  /// started. `close` waits that much longer for the head's answer.
  Duration longest_stop_grace{};
  /// In a Python process, the command that starts a worker like it. Its services run in those.
  std::vector<std::string> python;
  bool has_closed = false;

 private:
  static constexpr std::chrono::seconds kLongWait{10};

  static constexpr std::chrono::milliseconds kWaitBeforeLending{2};

  /// A guard that reports a long wait on stderr, and shows it in `rlrun status` while it lasts.
  class LongWait {
   public:
    LongWait(Process& process, const std::string& what);
    LongWait(const LongWait&) = delete;
    ~LongWait();

   private:
    Process& process_;
    std::uint64_t number_;
  };

  Process(std::unique_ptr<discovery::HeadClient> client, wire::DriverInfo::Reader info,
          const Role& given_role);

  std::list<Self> selves_;
  std::atomic<Self*> self_ = &selves_.back();

  void tell_of_loan();
  void tell_of_long_wait(std::uint64_t number);

  Action prepare_workers_;
  std::once_flag workers_prepared_;
  std::string last_long_wait_;
  std::uint64_t last_long_wait_number_ = 0;
  std::map<std::uint64_t, std::string> long_waits_;
  int loans_ = 0;
};

}  // namespace rlrun::detail

// This process's part in a cluster, whether it is a driver or a worker.
#pragma once

#include <rlrun/cluster.hpp>

#include <functional>
#include <map>
#include <memory>

#include "runtime/caller/client.hpp"
#include "runtime/discovery/head_client.hpp"

namespace rlrun::detail {

/// A driver has only the first two.
struct Role {
  std::string name;
  ClientId client{};
  ActorId actor{};
  int rank = 0;
  int incarnation = 0;
  int depth = 0;  ///< Above zero for a worker that runs tasks.
};

/// All members but the constant ones need the loop's lock.
class Process : public caller::Client {
 public:
  /// The process is never destroyed: refs may be dropped as late as in static destructors.
  static Process& start(std::unique_ptr<discovery::HeadClient> head, wire::DriverInfo::Reader info,
                        const Role& role);
  /// The same for a driver. A client-only driver only calls, so `rlrun stop` leaves it alone.
  enum class Purpose { drive, visit };
  static Process& open(const discovery::Contact& cluster, Purpose purpose);
  /// Ends all that the driver has made.
  void close();
  static bool has_started();
  /// Throws before `init`.
  static Process& get();

  /// Returns whether `done()` became true by the deadline. A wait that lasts says what
  /// `describe()` returns, on stderr and in `rlrun status` (C5). Both run under the lock.
  template <class Done, class Describe>
  bool wait(link::Lock& lock, TimePoint deadline, const Done& done, const Describe& describe) {
    if (done()) return true;
    std::optional<Loan> loan;
    if (role.depth > 0) {
      if (loop.wait(lock, std::min(deadline, steady_now() + kWaitBeforeLending), done)) return true;
      if (steady_now() < deadline) loan.emplace(*this);
    }
    const TimePoint long_wait = steady_now() + kLongWait;
    if (loop.wait(lock, std::min(deadline, long_wait), done)) return true;
    if (deadline <= long_wait) return false;
    const LongWait shown(*this, describe());
    return loop.wait(lock, deadline, done);
  }

  /// Takes the lock, waits for the answer, and throws it if it is a failure.
  wire::Kept<wire::Message> ask(link::RpcClient& service, const link::RpcClient::Build& build);

  /// Waits until the head knows of every hold made so far.
  void await_holds(link::Lock& lock);
  /// For a driver whose daemon has died: false unless another has taken its place in time.
  bool await_new_store(link::Lock& lock, NodeId old, TimePoint deadline);

  /// Runs once, without the lock, before this process first asks for a worker.
  void before_first_worker(Action action) { prepare_workers_ = std::move(action); }
  void prepare_workers();

  const std::unique_ptr<discovery::HeadClient> head;
  link::Loop& loop;
  const Role role;
  /// A driver on a host that is no node. It uses the store of the head's node.
  const bool is_remote = daemon().machine != link::machine_id();
  /// Who runs here, across restarts: the actor, or one caller's task function. 0 in a driver.
  std::uint64_t maker = raw(role.actor);
  Self self;  ///< Changes only between one task and the next, and with a driver's daemon.
  Duration longest_stop_grace{};  ///< Of the services that it has made.

 private:
  static constexpr std::chrono::seconds kLongWait{10};

  static constexpr std::chrono::milliseconds kWaitBeforeLending{2};

  /// A task that waits lends its CPUs, never its GPUs, so that the tasks it waits for can run.
  class Loan {
   public:
    explicit Loan(Process& process);
    Loan(const Loan&) = delete;
    ~Loan();

   private:
    Process& process_;
  };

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

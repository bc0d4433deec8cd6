// This process's part in a cluster, whether it is a driver or a worker.
#pragma once

#include <rlrun/cluster.hpp>

#include <functional>
#include <map>
#include <memory>

#include "runtime/caller/caller.hpp"
#include "runtime/discovery/head_client.hpp"

namespace rlrun::detail {

/// A driver has only a name.
struct Role {
  std::string name;
  ActorId actor{};
  int rank = 0;
  int incarnation = 0;
  int depth = 0;  ///< Above zero for a worker that runs tasks.
};

/// All members but the constant ones need the loop's lock.
class Process {
 public:
  /// The process is never destroyed: refs may be dropped as late as in static destructors.
  static Process& start(std::unique_ptr<discovery::HeadClient> head, wire::DriverInfo::Reader info,
                        const Role& role);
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
  wire::Kept<wire::Message> ask(link::Requester& service, const link::Requester::Build& build);

  /// Runs once, without the lock, before this process first asks for a worker.
  void before_first_worker(Action action) { prepare_workers_ = std::move(action); }
  void prepare_workers();

  const std::unique_ptr<discovery::HeadClient> head;
  link::Loop& loop;
  const Role role;
  Self self;  ///< Changes only between one task and the next.
  const DriverId driver;
  const Address daemon;
  const Duration node_timeout;

  IdSource ids{random_number()};
  link::Requester& control;
  link::Requester directory;
  link::Requester store;
  std::map<NodeId, link::Requester> channel_services;
  refs::Holds holds;
  caller::Caller caller;
  /// For what the head sends unasked, actors' states aside.
  link::Requester::Listener on_notice;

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

  Action prepare_workers_;
  std::once_flag workers_prepared_;
  std::string last_long_wait_;
  std::uint64_t long_waits_ = 0;
  int loans_ = 0;
};

}  // namespace rlrun::detail

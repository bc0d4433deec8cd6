// `InferenceProxy` is the actor through which all requests to one external inference server pass.
//
// Guarantee R2: a restarted server gets the weights before it gets any request. Each restart
// creates a new server process on a new port, and the proxy records which weights it gave to which
// process.
//
// With weights in flight, an update interrupts the requests under way. Each is then sent again with
// the tokens that it has so far, so the proxy knows which version made each token.
#pragma once

#include <rlrun/rlrun.hpp>

#include <mutex>
#include <shared_mutex>

#include "base/clock.hpp"
#include "rl/inference/backend.hpp"
#include "rl/inference/slots.hpp"
#include "rl/weight_sync/replica.hpp"
#include "rl/weight_sync/subscription.hpp"

namespace rlrun::rl {

class InferenceProxy {
 public:
  /// Each inference server keeps its files in its own subfolder of `folder`.
  InferenceProxy(Config config, const RunAssets& assets, const std::vector<Service>& servers,
                 const std::filesystem::path& folder, std::string key);

  /// Returns the model's completion for each request, after loading `weights` into the server if
  /// necessary. If the server dies meanwhile, this waits for its restart and retries.
  Async<std::vector<Turn>> generate(const std::vector<Request>& requests, const Weights& weights);

  static std::filesystem::path folder_of(const std::filesystem::path& folder, int rank);

 private:
  /// Records which version of the weights a server process has loaded. The process is identified by
  /// `incarnation`, the server's restart count.
  struct Loaded {
    int incarnation = 0;
    long lineage = 0;
    long version = 0;
  };

  [[nodiscard]] Server server_at(const Endpoint& endpoint, double seconds) const;
  /// Waits until the server is ready. Throws `Cancelled` if the current call is cancelled.
  [[nodiscard]] Endpoint await_server() const;
  /// Returns whether the server process at `endpoint` has died. It waits briefly, since the
  /// cluster's head may not have learnt of the death yet.
  [[nodiscard]] bool has_died(const Endpoint& endpoint) const;
  /// Runs `talk`, which updates the server's weights. If that fails, it restarts the server and
  /// throws `ServerFault`, since the server may be left paused or with a mix of old and new
  /// weights.
  void update(const Endpoint& endpoint, const Action& talk);
  /// Asks the server for its NCCL version, and records it in `order`, which is this proxy's request
  /// to the trainer for new weights.
  void prepare_order(detail::Order& order) const;
  /// Waits for a slot, and generates one turn on a thread of its own.
  Async<Turn> generate_one(const Request& request, const Weights& weights);
  Turn complete(Request request, const Weights& weights, const std::stop_token& stop);
  /// Asks the server once, and appends its answer to `turn`. Returns false if an update has
  /// interrupted it.
  bool try_once(const Endpoint& endpoint, const Request& request, const Weights& weights,
                const std::stop_token& stop, Turn& turn);
  void load(const Endpoint& endpoint, Weights weights);
  /// Waits until no request is under way, and returns the lock that keeps it so, unless `limit`
  /// passes first. The caller holds `gate_`.
  std::unique_lock<std::shared_timed_mutex> clear_server(const Endpoint& endpoint, long lineage,
                                                         Duration limit);
  /// Makes the server receive new weights from the trainer over NCCL. Returns whether it succeeded.
  bool receive(const detail::Delivery& delivery);

  Config config_;
  ModelInfo model_;
  Channel<detail::Demand> demands_;
  std::string key_;
  Service service_;
  std::filesystem::path folder_;
  std::unique_ptr<InferenceBackend> backend_;
  Slots slots_{config_.inference.max_sequences};
  /// With weights in flight, the newest that any call has named.
  Weights newest_;
  /// A pool with one thread for each HTTP request in flight.
  ThreadPool request_threads_{std::numeric_limits<std::size_t>::max()};

  /// A lock that keeps the server's weights from changing between the time a request checks their
  /// version and the time it is registered as in flight.
  std::timed_mutex gate_;
  /// A reader-writer lock: requests in flight share it, and a weight update takes it exclusively.
  std::shared_timed_mutex under_way_;
  std::optional<Loaded> loaded_;
  std::uint64_t loads_ = 0;
  std::atomic<std::uint64_t> interruptions_ = 0;
  Replica replica_;
  /// The id of the NCCL communicator that the trainer last offered, and the incarnation (restart
  /// count) of the server process that joined it.
  std::pair<std::string, int> communicator_;
  std::optional<Subscription> subscription_;
};
RLRUN_ACTOR(InferenceProxy, generate);

/// The name of the actor group that contains all `InferenceProxy` actors.
inline constexpr const char* kProxyGroup = "operator";

}  // namespace rlrun::rl

// `InferenceProxy` is the actor that is an external inference server's only client.
//
// Guarantee R2: the proxy records which weights it gave to which incarnation of the server, and each
// incarnation has a port of its own. So a restarted server gets the weights before it gets any
// request.
#pragma once

#include <rlrun/rlrun.hpp>

#include <mutex>
#include <shared_mutex>

#include "base/clock.hpp"
#include "rl/inference/backend.hpp"
#include "rl/weight_sync/subscription.hpp"

namespace rlrun::rl {

class InferenceProxy {
 public:
  /// `folder` has a subfolder for each server's own files.
  InferenceProxy(Config config, const RunAssets& assets, const std::vector<Service>& servers,
                 const std::filesystem::path& folder, std::string key);

  /// Returns a turn for each request, after loading `weights` if necessary. If the server dies
  /// meanwhile, it waits for the restart and retries.
  std::vector<Turn> generate(const std::vector<Request>& requests, const Weights& weights);

  static std::filesystem::path folder_of(const std::filesystem::path& folder, int rank);

 private:
  /// The weights that one incarnation of the server has.
  struct Loaded {
    int incarnation = 0;
    long lineage = 0;
    long version = 0;
  };

  [[nodiscard]] Server server_at(const Endpoint& endpoint, double seconds) const;
  /// Waits until the server is ready. Throws `Cancelled` if the current call is cancelled.
  [[nodiscard]] Endpoint await_server() const;
  /// Returns whether the server incarnation at `endpoint` has died, after giving the cluster's head
  /// a moment to learn of the death.
  [[nodiscard]] bool has_died(const Endpoint& endpoint) const;
  /// Runs `talk`, which updates the server's weights. A failed update may leave the server paused
  /// or with mixed weights, so this then restarts the server and throws `ServerFault`.
  void update(const Endpoint& endpoint, const Action& talk);
  /// Fills in the server's NCCL version.
  void prepare_order(detail::Order& order) const;
  std::vector<Turn> try_once(const Endpoint& endpoint, const std::vector<Request>& requests,
                             const Weights& weights);
  void load(const Endpoint& endpoint, const Weights& weights);
  [[nodiscard]] std::vector<Turn> ask_all(const Server& server,
                                          const std::vector<Request>& requests) const;
  /// Makes the server receive a delivery over NCCL. Returns whether all weights arrived.
  bool receive(const detail::Delivery& delivery);

  Config config_;
  ModelInfo model_;
  std::string key_;
  Service service_;
  std::filesystem::path folder_;
  std::unique_ptr<InferenceBackend> backend_;
  /// A thread for each HTTP request in flight. The server batches them, so none may wait here.
  ThreadPool request_threads_{std::numeric_limits<std::size_t>::max()};

  /// A lock that is held from checking `loaded_` until the request holds `under_way_`.
  std::timed_mutex gate_;
  /// A lock that requests in flight share, and that `load` takes exclusively.
  std::shared_mutex under_way_;
  std::optional<Loaded> loaded_;
  std::uint64_t loads_ = 0;
  /// The NCCL communicator that the trainer last offered, and the server incarnation that joined
  /// it.
  std::pair<std::string, int> communicator_;
  std::optional<Subscription> subscription_;
};
RLRUN_ACTOR(InferenceProxy, generate);

/// The name of the proxies' actor group.
inline constexpr const char* kProxyGroup = "operator";

}  // namespace rlrun::rl

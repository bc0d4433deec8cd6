// The actor that is an outside server's only client.
//
// R2: it notes which weights it gave to which incarnation, and each incarnation has a port of its
// own. So no request reaches a server that has started anew before the weights do.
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
  /// `folder` has one for each server's own files.
  InferenceProxy(Config config, const std::vector<Service>& servers,
                 const std::filesystem::path& folder, std::string key);

  /// If the server dies meanwhile, it waits for the next and asks again.
  std::vector<Turn> generate(const std::vector<Request>& requests, const Weights& weights);

  static std::filesystem::path folder_of(const std::filesystem::path& folder, int rank);

 private:
  struct Loaded {
    int incarnation = 0;
    long lineage = 0;
    long version = 0;
  };

  [[nodiscard]] Server server_at(const Endpoint& endpoint, double seconds) const;
  /// Waits until the server is ready. Throws `Cancelled` if the call is.
  [[nodiscard]] Endpoint await_server() const;
  /// Gives the head a moment to hear of that incarnation's death. False if it lives on.
  [[nodiscard]] bool has_died(const Endpoint& endpoint) const;
  /// An update that fails may leave the server paused, or with a mixture of weights. So this then
  /// has it restarted, and throws `ServerFault`.
  void update(const Endpoint& endpoint, const Action& talk);
  /// Says in the order which NCCL the server has.
  void prepare_order(detail::Order& order) const;
  std::vector<Turn> try_once(const Endpoint& endpoint, const std::vector<Request>& requests,
                             const Weights& weights);
  void load(const Endpoint& endpoint, const Weights& weights);
  [[nodiscard]] std::vector<Turn> ask_all(Server server,
                                          const std::vector<Request>& requests) const;
  /// Whether all of it arrived.
  bool receive(const detail::Delivery& delivery);

  Config config_;
  std::string key_;
  Service service_;
  std::filesystem::path folder_;
  std::unique_ptr<InferenceBackend> backend_;

  /// Held from the look at `loaded_` until the request counts as under way.
  std::timed_mutex gate_;
  std::shared_mutex under_way_;
  std::optional<Loaded> loaded_;
  std::uint64_t loads_ = 0;
  /// The communicator that was last offered, and the incarnation that joined it.
  std::pair<std::string, int> communicator_;
  std::optional<Subscription> subscription_;
};

}  // namespace rlrun::rl

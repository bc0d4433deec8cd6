#include "rl/inference/proxy.hpp"

#include <fmt/format.h>

#include <thread>

#include "base/clock.hpp"
#include "base/http/http.hpp"
#include "base/log.hpp"
#include "rl/model/llama_files.hpp"
#include "rl/weight_sync/files_on_demand.hpp"

namespace rlrun::rl {
namespace {

constexpr int kMaxAsks = 3;
constexpr std::chrono::milliseconds kLookInterval{50};
/// How long to wait, after a failed request, for the cluster's head to report that the server has
/// died. If no death is reported, the request is retried on the same server process.
constexpr std::chrono::seconds kDeathNotice{2};

/// Runs a function that calls the inference server, and reports a malformed response as a
/// `ServerFault`. The usual cause is that the server died in the middle of its response.
template <class Talk>
auto with_faults(const Server& server, const Talk& talk) {
  try {
    return talk();
  } catch (const Error&) {
    throw;
  } catch (const std::exception& error) {
    throw ServerFault(
        fmt::format("{} gave an answer that rlrun cannot read ({}); see docs/engines.md for the "
                    "versions that it knows",
                    server.url, error.what()));
  }
}

/// Returns an HTTP client that cancels its requests once the server's port stops accepting
/// connections. That prevents a deadlock. When its inference engine dies, the server closes its
/// port and waits for open requests to close before it exits, but never answers an open weight
/// update.
Server while_it_listens(Server server) {
  constexpr std::chrono::seconds kProbeInterval{1};
  server.is_unwanted = [url = server.url, next = deadline_after(kProbeInterval),
                        kProbeInterval]() mutable {
    if (steady_now() < next) return false;
    next = deadline_after(kProbeInterval);
    try {
      http::ask({.url = url + "/", .limit = kLookInterval});
    } catch (const Unreachable&) {
      return true;
    } catch (const Timeout&) {  // NOLINT(bugprone-empty-catch): it listens, and is busy
    }
    return false;
  };
  return server;
}

}  // namespace

std::filesystem::path InferenceProxy::folder_of(const std::filesystem::path& folder, int rank) {
  return folder / fmt::format("server_{}", rank);
}

InferenceProxy::InferenceProxy(Config config, const RunAssets& assets,
                               const std::vector<Service>& servers,
                               const std::filesystem::path& folder, std::string key)
    : config_(std::move(config)),
      model_(assets.model),
      demands_(assets.demands),
      key_(std::move(key)),
      service_(std::cmp_less(self().rank, servers.size()) ? servers[self().rank] : Service()),
      folder_(folder_of(folder, self().rank)),
      backend_(backend_of(ServerSettings::of(config_, model_), folder_)) {
  if (service_.name().empty())
    throw Error("there is one proxy for each server; set inference.parallel.dp for more");
  if (config_.weight_broadcast.type != Carrier::nccl) return;
  // If this proxy was restarted, restart the server too: it may be stuck in an NCCL broadcast that
  // the previous proxy began.
  if (self().incarnation > 0) service_.restart().get();
  subscription_.emplace(assets.orders, from_seconds(config_.weight_broadcast.timeout),
                        detail::Order{.server_ranks = static_cast<int>(config_.inference.tp)},
                        std::bind_front(&InferenceProxy::receive, this),
                        std::bind_front(&InferenceProxy::prepare_order, this));
}

void InferenceProxy::prepare_order(detail::Order& order) const {
  for (;; std::this_thread::sleep_for(kDeathNotice)) {
    const Server server = server_at(service_.endpoint(), config_.weight_broadcast.timeout);
    try {
      order.nccl_version = with_faults(server, [&] { return nccl_version_of(server); });
      return;
    } catch (const ServerFault& fault) {
      report(std::string("cannot ask the server for its NCCL: ") + fault.what());
    }
  }
}

Endpoint InferenceProxy::await_server() const {
  for (;;) {
    // Do the waiting in `ready`, because cancelling this actor call interrupts it. `endpoint` can
    // also wait for the server, but cannot be interrupted.
    sync_wait(when_any(service_.ready()));
    try {
      return service_.endpoint(Duration::zero());
    } catch (const Timeout&) {
      continue;  // The server became ready, but has already died again. Wait for its restart.
    }
  }
}

bool InferenceProxy::has_died(const Endpoint& endpoint) const {
  try {
    for (const TimePoint deadline = deadline_after(kDeathNotice); steady_now() < deadline;
         std::this_thread::sleep_for(kLookInterval)) {
      if (service_.endpoint(kLookInterval).incarnation != endpoint.incarnation) return true;
    }
    return false;
  } catch (const Timeout&) {
    return true;
  }
}

void InferenceProxy::update(const Endpoint& endpoint, const Action& talk) {
  loaded_.reset();
  ++loads_;
  try {
    talk();
  } catch (const std::exception& error) {
    if (!has_died(endpoint)) {
      report(fmt::format("{} is restarted, since an update of its weights has failed: {}",
                         service_.name(), error.what()));
      service_.restart().get();
    }
    throw ServerFault(error.what());
  }
}

Server InferenceProxy::server_at(const Endpoint& endpoint, double seconds) const {
  return {http::url_of(endpoint.host, endpoint.port), from_seconds(seconds), key_};
}

std::vector<Turn> InferenceProxy::generate(const std::vector<Request>& requests,
                                           const Weights& weights) {
  for (int asks = 1;; ++asks) {
    const Endpoint endpoint = await_server();
    try {
      return try_once(endpoint, requests, weights);
    } catch (const ServerFault& fault) {
      if (asks == kMaxAsks) throw Error(fmt::format("{}: {}", service_.name(), fault.what()));
    }
    std::ignore = has_died(endpoint);
  }
}

std::vector<Turn> InferenceProxy::try_once(const Endpoint& endpoint,
                                           const std::vector<Request>& requests,
                                           const Weights& weights) {
  std::unique_lock gate(gate_);
  if (cancelled()) throw Cancelled("nobody waits for these turns any more");
  if (loaded_ && loaded_->incarnation > endpoint.incarnation)
    throw ServerFault("it has been restarted");
  if (!loaded_ || loaded_->incarnation != endpoint.incarnation ||
      !suffices(loaded_->lineage, loaded_->version, weights)) {
    load(endpoint, weights);
  }
  const auto [loaded, loads] = std::pair(*loaded_, loads_);
  std::shared_lock counted(under_way_);
  gate.unlock();
  try {
    std::vector<Turn> turns =
        ask_all(server_at(endpoint, config_.roles.rollout.deadline), requests);
    for (Turn& turn : turns) turn.version = loaded.version;
    return turns;
  } catch (const ServerFault&) {
    counted.unlock();
    gate.lock();
    if (loads_ == loads) loaded_.reset();
    throw;
  }
}

void InferenceProxy::load(const Endpoint& endpoint, Weights weights) {
  if (weights.folder.empty() && model_.is_hosted()) weights = demand_files(demands_, weights);
  const std::unique_lock none_under_way(under_way_);
  std::filesystem::path model = weights.folder;
  if (model.empty()) write_llama(model = folder_ / "model", model_, weights.buckets, weights.bf16);
  const Server server = while_it_listens(server_at(endpoint, config_.inference.ready_within));
  update(endpoint, [&] { with_faults(server, [&] { backend_->load(server, model); }); });
  loaded_ = {endpoint.incarnation, weights.lineage, weights.version};
}

std::vector<Turn> InferenceProxy::ask_all(const Server& server,
                                          const std::vector<Request>& requests) const {
  std::vector<Async<Turn>> pending;
  pending.reserve(requests.size());
  for (const Request& request : requests) {
    pending.push_back(request_threads_.run([&](const std::stop_token& stop) {
      Server stoppable = server;
      stoppable.stop = stop;
      return with_faults(server, [&] { return backend_->generate(stoppable, request); });
    }));
  }
  std::vector<Turn> turns = sync_wait(when_all(std::move(pending)));
  const auto is_token = [&](std::int32_t token) {
    return token >= 0 && token < model_.vocabulary_size;
  };
  for (const Turn& turn : turns) {
    if (turn.tokens.empty() || turn.tokens.size() != turn.logprobs.size() ||
        !std::ranges::all_of(turn.tokens, is_token)) {
      throw Error(fmt::format("{} gave {} log-probabilities for the tokens [{}]", service_.name(),
                              turn.logprobs.size(), fmt::join(turn.tokens, ", ")));
    }
  }
  return turns;
}

bool InferenceProxy::receive(const detail::Delivery& delivery) {
  const double limit = config_.weight_broadcast.timeout;
  try {
    // Limit the waits for the lock and for the server, so that they end well before the trainer's
    // NCCL broadcast times out. Otherwise the server could join a broadcast that the trainer has
    // abandoned, and hang forever.
    const std::unique_lock gate(gate_, from_seconds(limit / 4));
    const Endpoint endpoint = service_.endpoint(from_seconds(limit / 4));
    const bool has_joined = communicator_.first == delivery.communicator;
    if (!gate || (has_joined && communicator_.second != endpoint.incarnation)) return false;
    communicator_ = {delivery.communicator, endpoint.incarnation};
    // The trainers may spend one timeout on another server, which is no fault of this one.
    const Server server = while_it_listens(server_at(endpoint, 2 * limit));
    update(endpoint, [&] { receive_by_nccl(server, delivery, has_joined); });
    loaded_ = {endpoint.incarnation, delivery.lineage, delivery.version};
    return true;
  } catch (const std::exception& error) {
    report(std::string("this step's weights come through files: ") + error.what());
    return false;
  }
}

}  // namespace rlrun::rl

#include "rl/inference/proxy.hpp"

#include <fmt/format.h>

#include <random>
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
constexpr std::chrono::milliseconds kInterruptInterval{200};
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

/// Throws if a server's answer is not a completion.
void check(const Completion& answer, const std::string& server, std::int64_t vocabulary_size) {
  const auto is_token = [&](std::int32_t token) { return token >= 0 && token < vocabulary_size; };
  if ((answer.tokens.empty() && !answer.is_interrupted) ||
      answer.tokens.size() != answer.logprobs.size() ||
      !std::ranges::all_of(answer.tokens, is_token)) {
    throw Error(fmt::format("{} gave {} log-probabilities for the tokens [{}]", server,
                            answer.logprobs.size(), fmt::join(answer.tokens, ", ")));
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

Async<std::vector<Turn>> InferenceProxy::generate(const std::vector<Request>& requests,
                                                  const Weights& weights) {
  if (config_.max_staleness > 0 &&
      std::pair(weights.lineage, weights.version) >= std::pair(newest_.lineage, newest_.version))
    newest_ = weights;
  std::vector<Async<Turn>> pending;
  pending.reserve(requests.size());
  for (const Request& request : requests) pending.push_back(generate_one(request, weights));
  std::vector<Turn> turns = co_await when_all(std::move(pending));
  co_return turns;
}

Async<Turn> InferenceProxy::generate_one(const Request& request, const Weights& weights) {
  const Slots::Ticket ticket(slots_, request.priority);
  co_await ticket.admission();
  const bool is_overtaken = newest_.lineage == weights.lineage && newest_.version > weights.version;
  const Weights own = is_overtaken ? newest_ : weights;
  const std::function<Turn(const std::stop_token&)> work = [&](const std::stop_token& stop) {
    return complete(request, own, stop);
  };
  Turn turn = co_await request_threads_.run(work);
  turn.slot_seconds *= ticket.share();
  co_return turn;
}

Turn InferenceProxy::complete(Request request, const Weights& weights,
                              const std::stop_token& stop) {
  Turn turn;
  for (int faults = 0;;) {
    const Endpoint endpoint = await_server();
    const std::int64_t known = std::ssize(turn.tokens);
    try {
      if (try_once(endpoint, request, weights, stop, turn)) return turn;
    } catch (const ServerFault& fault) {
      if (++faults == kMaxAsks) throw Error(fmt::format("{}: {}", service_.name(), fault.what()));
      std::ignore = has_died(endpoint);
      continue;
    }
    request.context.insert(request.context.end(), turn.tokens.begin() + known, turn.tokens.end());
    request.max_tokens -= std::ssize(turn.tokens) - known;
    if (request.max_tokens <= 0) return turn;
    // The same seed would draw the same random numbers again.
    request.seed = std::mt19937_64(request.seed)();
  }
}

bool InferenceProxy::try_once(const Endpoint& endpoint, const Request& request,
                              const Weights& weights, const std::stop_token& stop, Turn& turn) {
  std::unique_lock gate(gate_);
  if (stop.stop_requested()) throw Cancelled("nobody waits for this turn any more");
  if (loaded_ && loaded_->incarnation > endpoint.incarnation)
    throw ServerFault("it has been restarted");
  if (!loaded_ || loaded_->incarnation != endpoint.incarnation ||
      !suffices(loaded_->lineage, loaded_->version, weights)) {
    load(endpoint, weights);
  }
  const auto [version, loads, interruptions] =
      std::tuple(loaded_->version, loads_, interruptions_.load());
  std::shared_lock counted(under_way_);
  gate.unlock();
  Server server = server_at(endpoint, config_.roles.rollout.deadline);
  server.stop = stop;
  Completion answer;
  const TimePoint sent_at = steady_now();
  try {
    answer = with_faults(server, [&] { return backend_->generate(server, request); });
    if (answer.is_interrupted && interruptions_ == interruptions)
      throw ServerFault(server.url + " gave the request up");
  } catch (const ServerFault&) {
    counted.unlock();
    gate.lock();
    if (loads_ == loads) loaded_.reset();
    throw;
  }
  turn.slot_seconds += in_seconds(steady_now() - sent_at);
  check(answer, service_.name(), model_.vocabulary_size);
  if (answer.tokens.empty()) return false;
  continue_with_version(turn, version);
  std::ranges::copy(answer.tokens, std::back_inserter(turn.tokens));
  std::ranges::copy(answer.logprobs, std::back_inserter(turn.logprobs));
  return !answer.is_interrupted || std::ranges::count(model_.end_tokens, turn.tokens.back()) > 0;
}

std::unique_lock<std::shared_timed_mutex> InferenceProxy::clear_server(const Endpoint& endpoint,
                                                                       long lineage,
                                                                       Duration limit) {
  const bool interrupts = config_.max_staleness > 0 && loaded_ && loaded_->lineage == lineage;
  const Server server = server_at(endpoint, config_.weight_broadcast.timeout);
  std::unique_lock none_under_way(under_way_, std::try_to_lock);
  // A request may still be on its way to the server, so one interruption may not be enough.
  for (const TimePoint deadline = deadline_after(limit); !none_under_way && steady_now() < deadline;
       std::ignore = none_under_way.try_lock_for(kInterruptInterval)) {
    if (!interrupts) continue;
    ++interruptions_;
    backend_->interrupt(server);
  }
  return none_under_way;
}

void InferenceProxy::load(const Endpoint& endpoint, Weights weights) {
  if (weights.folder.empty() && model_.is_hosted()) weights = demand_files(demands_, weights);
  const Buckets buckets = weights.folder.empty() ? replica_.fetch(weights) : Buckets();
  const auto none_under_way = clear_server(endpoint, weights.lineage, forever);
  std::filesystem::path model = weights.folder;
  if (model.empty()) write_llama(model = folder_ / "model", model_, buckets, weights.bf16);
  const Server server = while_it_listens(server_at(endpoint, config_.inference.ready_within));
  update(endpoint, [&] { with_faults(server, [&] { backend_->load(server, model); }); });
  loaded_ = {endpoint.incarnation, weights.lineage, weights.version};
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
    const auto none_under_way = clear_server(endpoint, delivery.lineage, from_seconds(limit / 4));
    if (!none_under_way) throw Error("the server's requests did not end in time");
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

// The thread of the built-in engine. All of an actor's calls share its one batch.
//
// 1. A request joins the batch only when the loaded weights suffice for it (guarantee R2).
// 2. Weights are fetched on another thread, while the batch goes on.
// 3. With weights in flight, newer weights of the same lineage take over between two tokens. Any
//    others wait until the batch is empty.
#pragma once

#include <rlrun/promise.hpp>

#include <condition_variable>
#include <future>
#include <thread>

#include "base/clock.hpp"
#include "rl/batching/continuous_batch.hpp"

namespace rlrun::rl {

/// A decoder that can take a run's weights.
class EngineModel {
 public:
  virtual ~EngineModel() = default;

  /// Brings the weights to this process. It may run beside the decoder.
  virtual void fetch(const Weights& weights) = 0;
  /// Puts the fetched weights in the place of the old ones, and returns the decoder that has them.
  virtual Decoder& install() = 0;
};

class EngineLoop {
 public:
  struct Options {
    BatchLimits limits{};
    Tokens end_tokens{};
    bool takes_weights_in_flight = false;
    /// A call that finds a pass to have taken longer than `pass_limit` runs `on_stuck`. The calls
    /// themselves obey their cancellation, so the runtime would never end such an actor.
    Duration pass_limit = forever;
    std::function<void()> on_stuck{};
  };

  EngineLoop(Options options, std::unique_ptr<EngineModel> model);

  /// This is an `AsyncSampler`. The sequences of a cancelled call leave the batch.
  Async<std::vector<Turn>> sample(const std::vector<Request>& requests, const Weights& weights);

 private:
  /// One call of `sample`. Its caller reads the results only once `done` is set.
  struct Call {
    std::vector<Request> requests;
    Weights weights;
    std::vector<Turn> turns = std::vector<Turn>(requests.size());
    std::size_t unfinished = requests.size();
    std::exception_ptr failure{};
    Promise<> done{};
    std::atomic<bool> is_abandoned = false;
  };
  /// The call that a sequence belongs to, and its index in that call.
  struct Owner {
    std::shared_ptr<Call> call;
    std::size_t index = 0;
  };
  struct Version {
    long lineage = 0;
    long number = 0;

    bool operator==(const Version&) const = default;
  };

  void check_progress() const;
  void run(const std::stop_token& stop);
  /// Waits for a call if there is no work. Returns false when told to stop.
  bool await_work(const std::stop_token& stop);
  void take_arrivals();
  void admit();
  void start_fetch();
  void finish_fetch();
  void step();
  /// Fails all calls in the batch with the current exception.
  void fail_batch();
  static void fail(Call& call);

  Options options_;
  std::unique_ptr<EngineModel> model_;
  Decoder* decoder_ = nullptr;
  std::optional<Version> loaded_;
  ContinuousBatch batch_{options_.limits, options_.end_tokens};
  std::map<SequenceId, Owner> owners_;
  /// The calls that wait for their weights.
  std::vector<std::shared_ptr<Call>> pending_;
  Version fetched_;
  std::future<void> fetch_;

  std::atomic<TimePoint> pass_deadline_ = kNever;
  std::mutex mutex_;
  std::condition_variable_any has_arrivals_;
  std::vector<std::shared_ptr<Call>> arrivals_;
  std::jthread thread_;
};

}  // namespace rlrun::rl

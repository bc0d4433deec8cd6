#include "rl/weight_sync/files_on_demand.hpp"

#include <rlrun/rlrun.hpp>

#include "base/log.hpp"

namespace rlrun::rl {
namespace {

/// How often a waiting engine checks whether its call has been cancelled.
constexpr std::chrono::milliseconds kCancelCheckInterval{200};

/// Closes a channel, unless it has been lost with its node's daemon.
template <class T>
void close_if_there(const Channel<T>& channel) {
  try {
    channel.close();
  } catch (const Error&) {
    return;
  }
}

detail::DemandedFiles await_answer(const Channel<detail::DemandedFiles>& answers) {
  while (!cancelled()) {
    try {
      return answers.receive(kCancelCheckInterval).value_or(detail::DemandedFiles{});
    } catch (const Timeout&) {
      continue;
    }
  }
  throw Cancelled("nobody waits for these weights any more");
}

}  // namespace

FilesOnDemand::FilesOnDemand(Channel<detail::Demand> demands, std::function<Weights()> write)
    : demands_(std::move(demands)), write_(std::move(write)), thread_([this] { serve(); }) {}

FilesOnDemand::~FilesOnDemand() { close_if_there(demands_); }

void FilesOnDemand::serve() const try {
  while (const auto demand = demands_.receive()) {
    detail::DemandedFiles answer;
    try {
      answer.weights = write_();
    } catch (const std::exception& error) {
      answer.failure = error.what();
    }
    try {
      demand->answers.send(answer);
    } catch (const Error&) {
      continue;  // The engine has given up, or is gone.
    }
  }
} catch (const Error& error) {
  report(std::string("servers can no longer ask for weights that they missed: ") + error.what());
}

Weights demand_files(const Channel<detail::Demand>& demands, const Weights& wanted) {
  const auto answers = channel<detail::DemandedFiles>({"the files of missed weights", 1});
  const std::shared_ptr<void> closer(nullptr, [&](void*) { close_if_there(answers); });
  demands.send({answers});
  const auto [weights, failure] = await_answer(answers);
  if (!failure.empty()) throw ObjectLost("the trainers cannot write missed weights: " + failure);
  if (weights.lineage != wanted.lineage) throw ObjectLost("the run has gone back to a checkpoint");
  return weights;
}

}  // namespace rlrun::rl

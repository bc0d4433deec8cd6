// A pipeline in the shape of an RL step, with no computing: see docs/performance.md.

#include "parts.hpp"
#include "probe.hpp"

namespace bench {
namespace {

constexpr std::size_t kRollouts = 32;
constexpr std::size_t kRewards = 4;
constexpr std::size_t kTrainers = 2;
constexpr std::size_t kSamplesEach = 8;
constexpr std::size_t kSampleBytes = std::size_t{100} << 10U;
constexpr std::size_t kWeightsBytes = 100 * kMiB;

/// One class plays all three roles.
class Role {
 public:
  rlrun::Buffer weights() { return filled(kWeightsBytes); }
  void load(const rlrun::Buffer& weights) { weights_ = weights; }
  rlrun::Buffer generate() { return filled(kSampleBytes); }
  double score(const rlrun::Buffer& sample) {
    return read_ += static_cast<double>(sample.bytes().back());
  }
  void add(const rlrun::Buffer& sample, double reward) { read_ += reward + score(sample); }

 private:
  rlrun::Buffer filled(std::size_t size) {
    source_.resize(size, std::byte{1});
    return put_bytes(source_).get();
  }

  std::vector<std::byte> source_;
  rlrun::Buffer weights_;
  double read_ = 0;
};
RLRUN_ACTOR(Role, weights, load, generate, score, add);

/// Spreads the actors over the nodes, from the last one backwards.
std::vector<rlrun::Actor<Role>> hire(std::size_t count) {
  const std::vector<rlrun::Node> nodes = rlrun::nodes();
  std::vector<rlrun::Actor<Role>> actors;
  while (actors.size() < count) {
    actors.push_back(
        rlrun::spawn<Role>({.on = nodes[nodes.size() - 1 - actors.size() % nodes.size()]}));
  }
  return actors;
}

}  // namespace

void pipeline() {
  const auto rollouts = hire(kRollouts);
  const auto rewards = hire(kRewards);
  const auto trainers = hire(kTrainers);
  std::vector<double> publishing;
  std::vector<double> sampling;
  const auto publish = [&] {
    const auto weights = trainers[0].call<&Role::weights>();
    std::vector<rlrun::Ref<void>> loads;
    loads.reserve(kRollouts);
    for (const auto& rollout : rollouts) loads.push_back(rollout.call<&Role::load>(weights));
    rlrun::get(loads);
  };
  const auto sample = [&] {
    std::vector<rlrun::Ref<void>> added;
    for (std::size_t index = 0; index < kRollouts * kSamplesEach; ++index) {
      const auto made = rollouts[index % kRollouts].call<&Role::generate>();
      const auto reward = rewards[index / kRollouts % kRewards].call<&Role::score>(made);
      added.push_back(trainers[index % kTrainers].call<&Role::add>(made, reward));
    }
    rlrun::get(added);
  };
  constexpr int kWarmUp = 3;
  constexpr int kSteps = 7;
  std::vector<double> steps;
  for (int step = -kWarmUp; step < kSteps; ++step) {
    const double first = 1000 * seconds_of(publish);
    const double second = 1000 * seconds_of(sample);
    if (step < 0) continue;
    publishing.push_back(first);
    sampling.push_back(second);
    steps.push_back(first + second);
  }
  report("pipeline_step_ms", percentile(steps, 0.5));
  report("pipeline_weights_ms", percentile(publishing, 0.5));
  report("pipeline_samples_ms", percentile(sampling, 0.5));
}

}  // namespace bench

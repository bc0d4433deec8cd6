// `RunAssets` holds what a run loads or creates at startup for its actors, such as model weights.
#pragma once

#include <rlrun/rl/config.hpp>
#include <rlrun/rl/weights.hpp>

#include <concepts>

namespace rlrun::rl {

/// The contents of a model's config and tokenizer files in Hugging Face's format, by file name.
using ModelFiles = std::map<std::string, std::string>;

/// The description of a model that all roles share, whatever its architecture.
struct ModelInfo {
  ModelFiles files{};
  std::int64_t vocabulary_size = 0;
  std::int64_t context = 0;
  std::vector<std::int32_t> end_tokens{};  ///< The EOS tokens, and the run's stop tokens.
  bool opens_thought = false;  ///< Whether the generation prompt ends in a tag like `<think>`.
  /// The keys of config.json that are set to the weights' dtype when the model is saved.
  std::vector<std::string> dtype_keys{};

  [[nodiscard]] bool has_tokenizer_file() const { return files.contains("tokenizer.json"); }
  /// Returns an episode's token limit: `seq_len` if it is positive, or else the context length.
  [[nodiscard]] std::int64_t max_length(std::int64_t seq_len) const {
    return seq_len > 0 ? seq_len : context;
  }
};

/// A model whose weights are in the object store, in fp32.
struct LoadedModel {
  ModelInfo info{};
  Buckets weights{};
};

/// The models, the weight-sync channel and the actor-name prefix that a run passes to its actors.
/// `Run::assets` leaves a field empty if the actor's role does not use it.
struct RunAssets {
  ModelInfo model{};
  Buckets base{};  ///< The weights that training starts from, in fp32.
  LoadedModel reward_model{};
  /// The channel on which inference engines ask for new weights to be sent to their GPUs.
  Channel<detail::Order> orders{};
  /// The prefix of all actor names, so that the trials of a hyperparameter search can share a
  /// cluster.
  std::string name_prefix{};
};

/// Returns the `RunAssets` of the current actor, so that an actor whose constructor takes only the
/// `Config` can still construct a built-in role or reward as a member. Throws unless `Run::hire`
/// spawned this actor with such a constructor.
const RunAssets& own_assets();

namespace detail {

template <class T>
concept TakesAssets = std::constructible_from<T, const Config&, const RunAssets&>;

void set_own_assets(const RunAssets& assets);

/// The argument that `Run::hire` sends to an actor whose constructor takes only the `Config`. In
/// the actor's process it converts implicitly to a `Config`. That conversion also stores `assets`,
/// so that `own_assets` can return them.
struct HiredConfig {
  Config config;
  RunAssets assets;

  operator const Config&() const {  // NOLINT(google-explicit-constructor)
    set_own_assets(assets);
    return config;
  }
};

}  // namespace detail
}  // namespace rlrun::rl

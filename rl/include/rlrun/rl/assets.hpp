// `RunAssets` holds what a run loads or creates at startup for its actors, such as model weights.
#pragma once

#include <rlrun/rl/config.hpp>
#include <rlrun/rl/weights.hpp>

#include <concepts>

namespace rlrun::rl {

/// The contents of a model's config and tokenizer files in Hugging Face's format, by file name.
using ModelFiles = std::map<std::string, std::string>;

/// A model's architecture-independent metadata, which the trainer, the inference engines and the
/// run's other actors share.
struct ModelInfo {
  ModelFiles files{};
  std::int64_t vocabulary_size = 0;
  std::int64_t context = 0;
  std::vector<std::int32_t> end_tokens{};  ///< The EOS tokens, and the run's stop tokens.
  /// Whether the chat template's generation prompt ends with a tag that opens a reasoning block,
  /// such as `<think>`.
  bool opens_thought = false;
  /// The keys of config.json that name the weights' dtype. Saving the model updates their values.
  std::vector<std::string> dtype_keys{};
  /// The folder from which transformers loads the model. It is empty for a model of the built-in
  /// back end, whose weights are in the object store.
  std::filesystem::path folder{};

  [[nodiscard]] bool is_hosted() const { return !folder.empty(); }
  [[nodiscard]] bool has_tokenizer_file() const { return files.contains("tokenizer.json"); }
  /// Returns an episode's token limit: `seq_len` if it is positive, or else the context length.
  [[nodiscard]] std::int64_t max_length(std::int64_t seq_len) const {
    return seq_len > 0 ? seq_len : context;
  }
};

/// A model whose weights are in the object store, in fp32, unless `info` names their folder.
struct LoadedModel {
  ModelInfo info{};
  Buckets weights{};
};

/// The models, the weight-sync channels and the actor-name prefix that a run passes to its actors.
/// `Run::assets` leaves a field empty if the actor's role does not use it.
struct RunAssets {
  ModelInfo model{};
  Buckets base{};  ///< The weights that training starts from, in fp32.
  LoadedModel reward_model{};
  /// The channel on which inference engines ask for new weights to be sent to their GPUs.
  Channel<detail::Order> orders{};
  /// The channel on which inference servers ask for the files of weights that they have missed.
  Channel<detail::Demand> demands{};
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

/// A constructor argument that carries both the run's config and its assets (such as model weights)
/// to an actor whose constructor takes only a `Config`. It converts implicitly to `Config`. As a
/// side effect, the conversion saves the assets for `own_assets` to return.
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

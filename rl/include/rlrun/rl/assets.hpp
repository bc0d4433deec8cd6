// What a run has made or loaded, as opposed to its settings.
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
  /// The keys under which a saved copy's config.json names the type of its weights.
  std::vector<std::string> dtype_keys{};

  [[nodiscard]] bool has_tokenizer_file() const { return files.contains("tokenizer.json"); }
  /// Returns the most tokens in an episode, given the setting `seq_len`.
  [[nodiscard]] std::int64_t max_length(std::int64_t seq_len) const {
    return seq_len > 0 ? seq_len : context;
  }
};

/// A model whose weights are in the object store, in fp32.
struct LoadedModel {
  ModelInfo info{};
  Buckets weights{};
};

/// The models, channels and names that a run gives to its roles. `Run::assets` leaves empty what a
/// role does not use.
struct RunAssets {
  ModelInfo model{};
  Buckets base{};  ///< The weights that training starts from, in fp32.
  LoadedModel reward_model{};
  Channel<detail::Order> orders{};  ///< The engines' requests for weights on their GPUs.
  /// The prefix of all actor names, so that a search's trials can share a cluster.
  std::string name_prefix{};
};

/// Returns the assets of this actor, if `Run::hire` has passed only the `Config` to its
/// constructor. With them it can hold a built-in role or reward as a member. Throws in any other
/// process.
const RunAssets& own_assets();

namespace detail {

template <class T>
concept TakesAssets = std::constructible_from<T, const Config&, const RunAssets&>;

void set_own_assets(const RunAssets& assets);

/// The argument that `Run::hire` sends to a constructor that takes only the `Config`. Its
/// conversion happens in the actor's process, and sets `own_assets` there.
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

// The adapters that start and call each kind of external inference server.
#pragma once

#include <rlrun/options.hpp>

#include <boost/json/value.hpp>

#include <stop_token>

#include "rl/rollout/sampler.hpp"

namespace rlrun::rl {

/// The model name that a server serves the policy under.
inline constexpr const char* kServedName = "policy";

/// The environment variable that gives each server the run's API key. A flag is not used, because
/// other users can read a command line.
inline constexpr const char* kKeyVariable = "RLRUN_SERVER_KEY";

/// The error thrown when an inference server fails a request. The server may be crashing, and may
/// have lost its weights.
struct ServerFault : Error {
  using Error::Error;
};

/// An HTTP client for one inference server.
struct Server {
  std::string url;
  Duration limit;  ///< The time limit for a request.
  std::string key;
  std::stop_token stop{};  ///< Cancels a request in flight.
  /// A predicate that is polled during a request. If it returns true, the request is cancelled.
  std::function<bool()> is_unwanted{};

  /// `post` and `get` return the response's JSON, or null if it is not JSON. They throw
  /// `ServerFault` if the server is unreachable or fails, and `Error` if it rejects the request.
  boost::json::value post(const std::string& path,
                          const boost::json::object& body = {}) const;  // NOLINT(*-nodiscard)
  [[nodiscard]] boost::json::value get(const std::string& path) const;
};

/// The settings and the model that an inference server runs with.
struct ServerSettings {
  InferenceConfig inference{};
  Precision precision = Precision::automatic;
  Carrier carrier = Carrier::filesystem;
  std::int64_t max_length = 0;  ///< The maximum number of tokens in an episode.
  ModelInfo model{};
  /// The rank of the LoRA adapters that are the weight updates, or 0 if those are whole models.
  std::int64_t adapter_rank = 0;

  static ServerSettings of(const Config& config, const ModelInfo& model) {
    return {config.inference,
            config.model.precision,
            config.weight_broadcast.type,
            model.max_length(config.seq_len),
            model,
            config.sends_adapters() ? config.trainer.fsdp.lora.rank : 0};
  }
};

/// A server's answer to one request.
struct Completion {
  Tokens tokens{};
  std::vector<float> logprobs{};
  bool is_interrupted = false;
};

/// The interface to one kind of inference server: how to start it, generate with it and update its
/// weights.
class InferenceBackend {
 public:
  /// `folder` is where the inference server's own files are kept.
  InferenceBackend(ServerSettings settings, std::filesystem::path folder)
      : settings_(std::move(settings)), folder_(std::move(folder)) {}
  virtual ~InferenceBackend() = default;

  /// The command line, environment and health check that a server starts with.
  struct Start {
    /// The default command, which `inference.command` overrides.
    std::vector<std::string> command;
    std::vector<std::string> arguments;
    /// Shell commands that run on the server's node before the server starts. They must pass the
    /// API key to the server (guarantee A2).
    std::string prologue;
    Env variables{};
    std::string health_path = "/health";
  };
  /// Returns the command line, environment and health check for starting the server. This runs in
  /// the driver process. `base` is the folder of the base model.
  [[nodiscard]] virtual Start prepare(const std::filesystem::path& base) const = 0;

  /// Generates one completion. It is thread-safe.
  [[nodiscard]] virtual Completion generate(const Server& server, const Request& request) const = 0;
  /// Has the server end its requests at once with the tokens that they have, if it can do that.
  virtual void interrupt(const Server& /*server*/) const {}
  /// Loads new weights from `model`, and clears all that was cached with the old ones. No request
  /// may be in flight.
  virtual void load(const Server& server, const std::filesystem::path& model) = 0;

 protected:
  /// Returns the name of the model's dtype for a server's command line, such as "bfloat16".
  [[nodiscard]] std::string dtype() const {
    return computes_in_bf16(settings_.precision, settings_.inference.gpus > 0) ? "bfloat16"
                                                                               : "float32";
  }

  /// Returns the fraction of each GPU's memory that the server may use. It is less than the
  /// fraction reserved for the server, to leave room for the CUDA context and for weight transfers.
  [[nodiscard]] std::string memory_fraction() const;

  ServerSettings settings_;
  std::filesystem::path folder_;
};

/// Returns the backend that `inference.backend` selects.
std::unique_ptr<InferenceBackend> backend_of(const ServerSettings& settings,
                                             const std::filesystem::path& folder);

std::unique_ptr<InferenceBackend> vllm_backend(const ServerSettings& settings,
                                               const std::filesystem::path& folder);
std::unique_ptr<InferenceBackend> sglang_backend(const ServerSettings& settings,
                                                 const std::filesystem::path& folder);
std::unique_ptr<InferenceBackend> llama_backend(const ServerSettings& settings,
                                                const std::filesystem::path& folder);

/// Returns a vLLM server's NCCL version, as `ncclGetVersion` reports it.
int nccl_version_of(const Server& server);

/// Makes a vLLM server receive the weights that the trainer broadcasts. No request may be in
/// flight.
void receive_by_nccl(const Server& server, const detail::Delivery& delivery, bool has_joined);

}  // namespace rlrun::rl

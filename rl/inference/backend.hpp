// How each kind of outside server is started and spoken to.
#pragma once

#include <rlrun/options.hpp>

#include <boost/json/value.hpp>

#include "rl/rollout/turns.hpp"

namespace rlrun::rl {

/// The name under which a server has the model.
inline constexpr const char* kServedName = "policy";

/// Each server finds the run's key in this variable. Other users could read a command line.
inline constexpr const char* kKeyVariable = "RLRUN_SERVER_KEY";

/// The server may be dying, and may have lost its weights.
struct ServerFault : Error {
  using Error::Error;
};

/// One incarnation of a server.
struct Server {
  std::string url;
  Duration limit;
  std::string key;
  std::function<bool()> is_unwanted{};

  /// These throw `ServerFault`, or `Error` if the server refuses the request. What is not JSON is
  /// null.
  boost::json::value post(const std::string& path,
                          const boost::json::object& body = {}) const;  // NOLINT(*-nodiscard)
  [[nodiscard]] boost::json::value get(const std::string& path) const;
};

class InferenceBackend {
 public:
  /// `folder` is for this server's own files.
  InferenceBackend(const Config& config, std::filesystem::path folder)
      : config_(config), folder_(std::move(folder)) {}
  virtual ~InferenceBackend() = default;

  struct Start {
    std::vector<std::string> command;  ///< Unless the settings give one.
    std::vector<std::string> arguments;
    /// Shell commands that run on the server's node before it. They must hand it the key (A2).
    std::string prologue;
    Env variables{};
    std::string health_path = "/health";
  };
  /// In the driver. `base` is the folder of the base model.
  [[nodiscard]] virtual Start prepare(const std::filesystem::path& base) const = 0;

  /// From any thread. The turn has tokens and log-probabilities.
  [[nodiscard]] virtual Turn generate(const Server& server, const Request& request) const = 0;
  /// With no request under way. Afterwards nothing is cached that older weights computed.
  virtual void load(const Server& server, const std::filesystem::path& model) = 0;

 protected:
  /// As servers' flags name it.
  [[nodiscard]] std::string dtype() const {
    return config_.model.computes_in_bf16(config_.inference.gpus > 0) ? "bfloat16" : "float32";
  }

  /// The part of each GPU's memory that the server may take. The rest of its share is for CUDA's
  /// context and for transfers of weights.
  [[nodiscard]] std::string memory_fraction() const;

  const Config& config_;
  std::filesystem::path folder_;
};

/// That of `inference.backend`. `config` must outlive it.
std::unique_ptr<InferenceBackend> backend_of(const Config& config,
                                             const std::filesystem::path& folder);

std::unique_ptr<InferenceBackend> vllm_backend(const Config& config,
                                               const std::filesystem::path& folder);
std::unique_ptr<InferenceBackend> sglang_backend(const Config& config,
                                                 const std::filesystem::path& folder);
std::unique_ptr<InferenceBackend> llama_backend(const Config& config,
                                                const std::filesystem::path& folder);

/// As `ncclGetVersion` gives it in a vLLM server.
int nccl_version_of(const Server& server);

/// Has a vLLM server take the weights that the trainer broadcasts. Requests under way go on with
/// them afterwards.
void receive_by_nccl(const Server& server, const ModelConfig& model,
                     const detail::Delivery& delivery, bool has_joined);

}  // namespace rlrun::rl

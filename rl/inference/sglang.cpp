// The backend for SGLang 1.0. tests/engines/contract.json lists what SGLang's source accepts.
#include "rl/common/json.hpp"
#include "rl/inference/backend.hpp"

namespace rlrun::rl {
namespace {

/// SGLang rejects a prompt that comes within this many tokens of its context length.
constexpr std::int64_t kContextMargin = 6;

/// A shell script that writes the API key to a config file. SGLang does not read the key for
/// generation requests from the environment, but only from a flag or a config file.
constexpr const char* kSglangPrologue = R"sh(
export SGLANG_ADMIN_API_KEY="$RLRUN_SERVER_KEY"
echo "api-key: '$RLRUN_SERVER_KEY'" >"$RLRUN_SCRATCH/key.yaml")sh";

class Sglang final : public InferenceBackend {
 public:
  using InferenceBackend::InferenceBackend;

  [[nodiscard]] Start prepare(const std::filesystem::path& base) const override {
    Start start{{"sglang", "serve"},
                {"--model-path", base, "--host", "${RLRUN_BIND}", "--port", "${RLRUN_PORT}",
                 "--tp-size", std::to_string(settings_.inference.tp), "--dtype", dtype(),
                 "--context-length", std::to_string(settings_.max_length + kContextMargin),
                 "--config", "${RLRUN_SCRATCH}/key.yaml",
                 // Keep the model's generation_config.json from changing the sampling parameters.
                 "--sampling-defaults", "openai"},
                kSglangPrologue,
                // By default the health check generates a token, which a paused server cannot do.
                {{"SGLANG_ENABLE_HEALTH_ENDPOINT_GENERATION", "0"},
                 // SGLang needs a context slightly longer than any prompt (`kContextMargin`), so
                 // --context-length may exceed the model's limit. Allowing that is safe, since no
                 // request uses the extra tokens.
                 {"SGLANG_ALLOW_OVERWRITE_LONGER_CONTEXT_LEN", "1"},
                 // All processes of one SGLang server run on the same node, so they connect over
                 // loopback.
                 {"SGLANG_HOST_IP", "127.0.0.1"},
                 {"GLOO_SOCKET_IFNAME", "lo"}}};
    if (const double gpus = settings_.inference.gpus; gpus > 0 && gpus < 1) {
      start.arguments.insert(start.arguments.end(), {"--mem-fraction-static", memory_fraction()});
    }
    if (!settings_.model.has_tokenizer_file())
      start.arguments.emplace_back("--skip-tokenizer-init");
    return start;
  }

  [[nodiscard]] Completion generate(const Server& server, const Request& request) const override {
    const json::value answer = server.post(
        "/generate",
        {{"input_ids", json::value_from(request.context)},
         {"return_logprob", true},
         {"sampling_params",
          json::object{{"max_new_tokens", request.max_tokens},
                       {"temperature", request.temperature},
                       {"top_p", request.truncation.top_p},
                       {"top_k", request.truncation.top_k > 0 ? request.truncation.top_k : -1},
                       {"min_p", request.truncation.min_p},
                       {"stop_token_ids", json::value_from(settings_.model.end_tokens)},
                       {"no_stop_trim", true}}}});
    const json::value& about = answer.at("meta_info");
    Completion completion{.is_interrupted = about.at("finish_reason").at("type") == "abort"};
    // A request that was still waiting may have no list at all.
    if (completion.is_interrupted && !about.as_object().contains("output_token_logprobs"))
      return completion;
    for (const json::value& entry : about.at("output_token_logprobs").as_array()) {
      completion.logprobs.push_back(json::value_to<float>(entry.at(0)));
      completion.tokens.push_back(json::value_to<std::int32_t>(entry.at(1)));
    }
    return completion;
  }

  void interrupt(const Server& server) const override {
    server.post("/pause_generation", {{"mode", "abort"}});
    server.post("/continue_generation");
  }

  void load(const Server& server, const std::filesystem::path& model) override {
    server.post("/pause_generation", {{"mode", "abort"}});
    server.post("/update_weights_from_disk",
                {{"model_path", model.string()}, {"flush_cache", true}});
    server.post("/continue_generation");
  }
};

}  // namespace

std::unique_ptr<InferenceBackend> sglang_backend(const ServerSettings& settings,
                                                 const std::filesystem::path& folder) {
  return std::make_unique<Sglang>(settings, folder);
}

}  // namespace rlrun::rl

// vLLM 0.35. tests/engines/contract.json lists what its source accepts.
#include <openssl/evp.h>

#include "rl/engines/dialect.hpp"
#include "rl/json.hpp"
#include "rl/model/llama_files.hpp"

namespace rlrun::rl {
namespace {

/// This mode also takes requests that are under way off the cache, to be computed again.
void while_paused(const Server& server, const std::function<void()>& update) {
  server.post("/pause?mode=keep&clear_cache=true");
  update();
  if (!server.post("/reset_prefix_cache?reset_running_requests=true").at("success").as_bool()) {
    throw ServerFault(server.url + " cannot clear its prefix cache");
  }
  server.post("/resume");
}

std::string base64_of(const std::string& bytes) {
  std::string text((bytes.size() + 2) / 3 * 4 + 1, '\0');
  text.resize(EVP_EncodeBlock(reinterpret_cast<unsigned char*>(text.data()),
                              reinterpret_cast<const unsigned char*>(bytes.data()),
                              static_cast<int>(bytes.size())));
  return text;
}

class Vllm final : public Dialect {
 public:
  using Dialect::Dialect;

  [[nodiscard]] Start prepare(const std::filesystem::path& base) const override {
    Start start{{"vllm", "serve"},
                {base, "--host", "${RLRUN_HOST}", "--port", "${RLRUN_PORT}", "--served-model-name",
                 kServedName, "--tensor-parallel-size", std::to_string(config_.inference.tp),
                 "--dtype", dtype(), "--max-model-len", std::to_string(config_.max_length()),
                 "--logprobs-mode", "processed_logprobs",
                 // Or the model's generation_config.json would change how it samples.
                 "--generation-config", "vllm"},
                // The routes for weights exist only in this mode.
                {{"VLLM_SERVER_DEV_MODE", "1"}}};
    if (config_.weight_broadcast.type == Carrier::nccl) {
      start.arguments.insert(start.arguments.end(),
                             {"--weight-transfer-config", R"({"backend":"nccl"})"});
    }
    if (!config_.model_files.contains("tokenizer.json"))
      start.arguments.emplace_back("--skip-tokenizer-init");
    return start;
  }

  [[nodiscard]] Turn generate(const Server& server, const Request& request) const override {
    const json::value answer = server.post(
        "/v1/completions", {{"model", kServedName},
                            {"prompt", json::value_from(request.context)},
                            {"max_tokens", request.max_tokens},
                            {"temperature", config_.sampling.temperature},
                            {"top_p", config_.sampling.top_p},
                            {"seed", request.seed >> 1U},
                            {"stop_token_ids", json::value_from(config_.model.end_tokens)},
                            {"logprobs", 0},
                            {"return_token_ids", true},
                            {"return_tokens_as_token_ids", true}});
    const json::value& choice = answer.at("choices").at(0);
    if (choice.at("finish_reason") == "abort")
      throw ServerFault(server.url + " gave the request up");
    return {
        .tokens = json::value_to<Tokens>(choice.at("token_ids")),
        .logprobs = json::value_to<std::vector<float>>(choice.at("logprobs").at("token_logprobs"))};
  }

  void load(const Server& server, const std::filesystem::path& model) override {
    while_paused(server, [&] {
      server.post("/collective_rpc", {{"method", "reload_weights"},
                                      {"kwargs", json::object{{"weights_path", model.string()}}}});
    });
  }
};

}  // namespace

std::unique_ptr<Dialect> vllm_dialect(const Config& config, const std::filesystem::path& folder) {
  return std::make_unique<Vllm>(config, folder);
}

void receive_by_nccl(const Server& server, const ModelConfig& model,
                     const detail::Delivery& delivery, bool has_joined) {
  json::array names;
  json::array shapes;
  for (const Parameter& parameter : llama_parameters(model)) {
    names.emplace_back(parameter.name);
    shapes.push_back(json::value_from(parameter.shape));
  }
  const json::array types(names.size(), json::value(delivery.bf16 ? "bfloat16" : "float32"));
  while_paused(server, [&] {
    if (!has_joined) {
      server.post(
          "/init_weight_transfer_engine",
          {{"init_info", json::object{{"nccl_unique_id_b64", base64_of(delivery.communicator)},
                                      {"rank_offset", delivery.rank},
                                      {"world_size", delivery.size},
                                      {"packed", false}}}});
    }
    server.post("/start_weight_update");
    server.post("/update_weights",
                {{"update_info",
                  json::object{{"names", names}, {"dtype_names", types}, {"shapes", shapes}}}});
    server.post("/finish_weight_update", {{"weight_version", std::to_string(delivery.version)}});
  });
}

}  // namespace rlrun::rl

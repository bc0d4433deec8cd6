// The backend for vLLM 0.35 and 0.36.
#include <openssl/evp.h>

#include "base/os/libraries.hpp"
#include "rl/common/json.hpp"
#include "rl/gpu/gpu.hpp"
#include "rl/inference/backend.hpp"
#include "rl/model/llama_shape.hpp"

asm(".pushsection .rodata\n"
    "rlrun_vllm_guard: .incbin \"" RLRUN_VLLM_GUARD
    "\"\n"
    ".byte 0\n"
    ".popsection");
// NOLINTNEXTLINE(modernize-avoid-c-arrays): its length is known only to the assembler
extern "C" [[gnu::visibility("hidden")]] const char rlrun_vllm_guard[];

namespace rlrun::rl {
namespace {

/// Pauses the server, runs `update`, clears the prefix cache and resumes. The pause (`mode=keep`)
/// does not abort requests in flight. It evicts them from the KV cache, so that they are recomputed
/// with the new weights.
void while_paused(const Server& server, const std::function<void()>& update) {
  server.post("/pause?mode=keep&clear_cache=true");
  update();
  if (!server.post("/reset_prefix_cache?reset_running_requests=true").at("success").as_bool()) {
    throw ServerFault(server.url + " cannot clear its prefix cache");
  }
  server.post("/resume");
}

/// Returns the path of the NCCL library that the trainers load, or "" if this build has none.
std::string nccl_library() {
  const auto cuda = cuda_library();
  for (const auto& library : cuda ? library_with_its_needs(*cuda) : Paths{}) {
    if (library.filename().string().starts_with("libnccl.so")) return library;
  }
  return "";
}

constexpr const char* kPrologue = R"sh(
printf %s "$RLRUN_GUARD" >"$RLRUN_SCRATCH/rlrun_guard.py"
export PYTHONPATH="$RLRUN_SCRATCH${PYTHONPATH:+:$PYTHONPATH}"
[ ! -e "${RLRUN_NCCL:-}" ] || export VLLM_NCCL_SO_PATH="${VLLM_NCCL_SO_PATH:-$RLRUN_NCCL}")sh";

std::string base64_of(const std::string& bytes) {
  std::string text((bytes.size() + 2) / 3 * 4 + 1, '\0');
  text.resize(EVP_EncodeBlock(reinterpret_cast<unsigned char*>(text.data()),
                              reinterpret_cast<const unsigned char*>(bytes.data()),
                              static_cast<int>(bytes.size())));
  return text;
}

class Vllm final : public InferenceBackend {
 public:
  using InferenceBackend::InferenceBackend;

  [[nodiscard]] Start prepare(const std::filesystem::path& base) const override {
    Start start{{"vllm", "serve"},
                {base, "--host", "${RLRUN_HOST}", "--port", "${RLRUN_PORT}", "--served-model-name",
                 kServedName, "--tensor-parallel-size", std::to_string(settings_.inference.tp),
                 "--dtype", own_dtype(), "--middleware", "rlrun_guard.Guard", "--max-model-len",
                 std::to_string(settings_.max_length), "--logprobs-mode", "processed_logprobs",
                 // Keep the model's generation_config.json from changing the sampling parameters.
                 "--generation-config", "vllm", "--disable-uvicorn-access-log"},
                kPrologue,
                {{"RLRUN_GUARD", rlrun_vllm_guard},
                 // vLLM has its HTTP routes for weight updates only in development mode.
                 {"VLLM_SERVER_DEV_MODE", "1"},
                 // A server runs on one node, so its processes connect over loopback.
                 {"VLLM_HOST_IP", "127.0.0.1"},
                 {"GLOO_SOCKET_IFNAME", "lo"}}};
    if (settings_.inference.gpus > 0) {
      start.arguments.insert(start.arguments.end(),
                             {"--gpu-memory-utilization", memory_fraction()});
    }
    if (settings_.carrier == Carrier::nccl) {
      start.arguments.insert(start.arguments.end(),
                             {"--weight-transfer-config", R"({"backend":"nccl"})"});
      start.variables["RLRUN_NCCL"] = nccl_library();
    }
    if (!settings_.model.has_tokenizer_file())
      start.arguments.emplace_back("--skip-tokenizer-init");
    return start;
  }

  [[nodiscard]] Turn generate(const Server& server, const Request& request) const override {
    const json::value answer = server.post(
        "/v1/completions", {{"model", kServedName},
                            {"prompt", json::value_from(request.context)},
                            {"max_tokens", request.max_tokens},
                            {"temperature", temperature_of(request)},
                            {"top_p", settings_.sampling.top_p},
                            {"seed", request.seed >> 1U},
                            {"stop_token_ids", json::value_from(settings_.model.end_tokens)},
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

 private:
  /// Returns the value for --dtype. With "auto", vLLM uses bf16 if the GPU supports it, and
  /// otherwise fp16.
  [[nodiscard]] std::string own_dtype() const {
    const bool chooses =
        settings_.precision == Precision::automatic && settings_.inference.gpus > 0;
    return chooses ? "auto" : dtype();
  }
};

}  // namespace

std::unique_ptr<InferenceBackend> vllm_backend(const ServerSettings& settings,
                                               const std::filesystem::path& folder) {
  return std::make_unique<Vllm>(settings, folder);
}

int nccl_version_of(const Server& server) {
  return json::value_to<int>(server.get("/rlrun/nccl_version").at("version"));
}

void receive_by_nccl(const Server& server, const ModelInfo& model, const detail::Delivery& delivery,
                     bool has_joined) {
  json::array names;
  json::array shapes;
  for (const Parameter& parameter : llama_parameters(llama_shape_of(model))) {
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

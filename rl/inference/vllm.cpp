// The backend for vLLM 0.35 and 0.36.
#include <openssl/evp.h>

#include "base/os/libraries.hpp"
#include "rl/common/json.hpp"
#include "rl/gpu/gpu.hpp"
#include "rl/inference/backend.hpp"

asm(".pushsection .rodata\n"
    "rlrun_vllm_guard: .incbin \"" RLRUN_VLLM_PLUGINS
    "/rlrun_guard.py\"\n"
    ".byte 0\n"
    "rlrun_vllm_worker: .incbin \"" RLRUN_VLLM_PLUGINS
    "/rlrun_worker.py\"\n"
    ".byte 0\n"
    ".popsection");
// NOLINTBEGIN(modernize-avoid-c-arrays): their lengths are known only to the assembler
extern "C" [[gnu::visibility("hidden")]] const char rlrun_vllm_guard[];
extern "C" [[gnu::visibility("hidden")]] const char rlrun_vllm_worker[];
// NOLINTEND(modernize-avoid-c-arrays)

namespace rlrun::rl {
namespace {

/// The model name under which a server has the policy's LoRA adapter.
constexpr const char* kAdapterName = "adapter";

/// Pauses the server, runs `update`, clears the prefix cache and resumes.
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

/// More of the prologue, for each node of a server that spans several. Only the first serves HTTP.
/// The group's variables count nodes, and vLLM's workers would take them for their own.
constexpr const char* kPrologueOfOneNode = R"sh(
printf %s "$RLRUN_EXTENSION" >"$RLRUN_SCRATCH/rlrun_worker.py"
export VLLM_HOST_IP="$RLRUN_BIND"
[ "$RANK" = 0 ] || set -- "$@" --headless
unset RANK LOCAL_RANK WORLD_SIZE LOCAL_WORLD_SIZE MASTER_ADDR MASTER_PORT)sh";

/// Returns the least value of --max-lora-rank that vLLM takes and that allows `rank`.
std::int64_t lora_slot_for(std::int64_t rank) {
  for (const std::int64_t slot : {8, 16, 32, 64, 128, 256, 320}) {
    if (rank <= slot) return slot;
  }
  return kMaxVllmAdapterRank;
}

std::string base64_of(const std::string& bytes) {
  std::string text((bytes.size() + 2) / 3 * 4 + 1, '\0');
  text.resize(EVP_EncodeBlock(reinterpret_cast<unsigned char*>(text.data()),
                              reinterpret_cast<const unsigned char*>(bytes.data()),
                              static_cast<int>(bytes.size())));
  return text;
}

json::object update_info_of(const std::vector<detail::TensorInfo>& bucket) {
  json::array names;
  json::array types;
  json::array shapes;
  for (const detail::TensorInfo& tensor : bucket) {
    names.emplace_back(tensor.name);
    types.emplace_back(tensor.dtype);
    shapes.push_back(json::value_from(tensor.shape));
  }
  return {{"names", names}, {"dtype_names", types}, {"shapes", shapes}};
}

class Vllm final : public InferenceBackend {
 public:
  using InferenceBackend::InferenceBackend;

  [[nodiscard]] Start prepare(const std::filesystem::path& base) const override {
    Start start{
        {"vllm", "serve"},
        {base, "--host", "${RLRUN_BIND}", "--port", "${RLRUN_PORT}", "--served-model-name",
         kServedName, "--tensor-parallel-size", std::to_string(settings_.inference.tp), "--dtype",
         own_dtype(), "--middleware", "rlrun_guard.Guard", "--max-model-len",
         std::to_string(settings_.max_length), "--max-num-seqs",
         std::to_string(settings_.inference.max_sequences), "--logprobs-mode", "processed_logprobs",
         // Keep the model's generation_config.json from changing the sampling parameters.
         "--generation-config", "vllm", "--disable-uvicorn-access-log"},
        kPrologue,
        {{"RLRUN_GUARD", rlrun_vllm_guard},
         // vLLM has its HTTP routes for weight updates only in development mode.
         {"VLLM_SERVER_DEV_MODE", "1"}}};
    add_topology(start);
    if (settings_.adapter_rank > 0) {
      start.arguments.insert(start.arguments.end(),
                             {"--enable-lora", "--max-lora-rank",
                              std::to_string(lora_slot_for(settings_.adapter_rank))});
      start.variables["VLLM_ALLOW_RUNTIME_LORA_UPDATING"] = "1";
    }
    if (settings_.inference.gpus > 0) {
      start.arguments.insert(start.arguments.end(),
                             {"--gpu-memory-utilization", memory_fraction()});
    }
    if (settings_.carrier == Carrier::nccl) {
      start.arguments.insert(start.arguments.end(),
                             {"--weight-transfer-config", R"({"backend":"nccl"})"});
      // FSDP2 trainers have the NCCL of the user's torch, which is usually vLLM's too.
      if (!settings_.model.is_hosted()) start.variables["RLRUN_NCCL"] = nccl_library();
    }
    if (!settings_.model.has_tokenizer_file())
      start.arguments.emplace_back("--skip-tokenizer-init");
    return start;
  }

  [[nodiscard]] Completion generate(const Server& server, const Request& request) const override {
    const json::value answer = server.post(
        "/v1/completions", {{"model", settings_.adapter_rank > 0 ? kAdapterName : kServedName},
                            {"prompt", json::value_from(request.context)},
                            {"max_tokens", request.max_tokens},
                            {"temperature", request.temperature},
                            {"top_p", request.truncation.top_p},
                            {"top_k", request.truncation.top_k},
                            {"min_p", request.truncation.min_p},
                            {"seed", request.seed >> 1U},
                            {"stop_token_ids", json::value_from(settings_.model.end_tokens)},
                            {"logprobs", 0},
                            {"return_token_ids", true},
                            {"return_tokens_as_token_ids", true}});
    const json::value& choice = answer.at("choices").at(0);
    Completion completion{.is_interrupted = choice.at("finish_reason") == "abort"};
    if (completion.is_interrupted && choice.at("token_ids").is_null()) return completion;
    completion.tokens = json::value_to<Tokens>(choice.at("token_ids"));
    if (completion.tokens.empty()) return completion;
    completion.logprobs =
        json::value_to<std::vector<float>>(choice.at("logprobs").at("token_logprobs"));
    return completion;
  }

  void interrupt(const Server& server) const override { server.post("/abort_requests"); }

  void load(const Server& server, const std::filesystem::path& model) override {
    while_paused(server, [&] {
      if (settings_.adapter_rank > 0) {
        server.post(
            "/v1/load_lora_adapter",
            {{"lora_name", kAdapterName}, {"lora_path", model.string()}, {"load_inplace", true}});
        return;
      }
      server.post("/collective_rpc", {{"method", "reload_weights"},
                                      {"kwargs", json::object{{"weights_path", model.string()}}}});
    });
  }

 private:
  /// Says how the server's processes meet: on loopback, unless they are on several nodes.
  void add_topology(Start& start) const {
    if (settings_.inference.nodes == 1) {
      start.variables.insert({{"VLLM_HOST_IP", "127.0.0.1"}, {"GLOO_SOCKET_IFNAME", "lo"}});
      return;
    }
    start.prologue += kPrologueOfOneNode;
    start.variables["RLRUN_EXTENSION"] = rlrun_vllm_worker;
    start.arguments.insert(
        start.arguments.end(),
        {"--distributed-executor-backend", "mp", "--nnodes", "${WORLD_SIZE}", "--node-rank",
         "${RANK}", "--master-addr", "${MASTER_ADDR}", "--master-port", "${MASTER_PORT}",
         "--worker-extension-cls", "rlrun_worker.Extension"});
  }

  /// Returns the value for --dtype. With "auto", vLLM uses fp16 if the model's config says so
  /// or the GPU lacks bf16, and otherwise bf16.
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

void receive_by_nccl(const Server& server, const detail::Delivery& delivery, bool has_joined) {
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
    for (const std::vector<detail::TensorInfo>& bucket : delivery.buckets)
      server.post("/update_weights", {{"update_info", update_info_of(bucket)}});
    server.post("/finish_weight_update", {{"weight_version", std::to_string(delivery.version)}});
  });
}

}  // namespace rlrun::rl

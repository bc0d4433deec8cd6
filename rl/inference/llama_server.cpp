// The backend for llama.cpp's server, build 9222. It runs in router mode, since only that can
// reload a model.
#include <fmt/format.h>

#include <cmath>
#include <thread>

#include "base/clock.hpp"
#include "base/os/files.hpp"
#include "rl/common/json.hpp"
#include "rl/inference/backend.hpp"
#include "rl/model/llama_shape.hpp"
#include "rl/python/python_process.hpp"

namespace rlrun::rl {
namespace {

constexpr std::chrono::milliseconds kStatusInterval{20};

json::object gguf_shape_of(const ModelInfo& info) {
  const LlamaShape model = llama_shape_of(info);
  return {{"type", model.type},
          {"context", info.context},
          {"hidden_size", model.hidden_size},
          {"intermediate_size", model.intermediate_size},
          {"layers", model.layers},
          {"heads", model.heads},
          {"kv_heads", model.kv_heads},
          {"head_size", model.head_size},
          {"norm_eps", model.norm_eps},
          {"rope_theta", model.rope_theta},
          {"rope_divisors", json::value_from(rope_divisors(model))},
          {"vocabulary_size", model.vocabulary_size},
          {"end_tokens", json::value_from(info.end_tokens)}};
}

/// Prepends the server's API prefix to a URL path. llama-server is started with a prefix because it
/// would otherwise answer /health and /models without checking the API key.
std::string route(const std::string& path) { return "/rlrun" + path; }

/// Returns the model's status: "unloaded", "loading" or "loaded".
std::string status_at(const Server& server) {
  const json::value models = server.get(route("/models"));
  for (const json::value& model : models.at("data").as_array()) {
    if (model.at("id") == kServedName)
      return std::string(model.at("status").at("value").as_string());
  }
  throw Error(server.url + " does not see the model's file; its node must see output_dir");
}

/// Waits until the model's status differs from `status`, and returns the new one.
std::string wait_while(const Server& server, const std::string& status) {
  for (const TimePoint deadline = deadline_after(server.limit); steady_now() < deadline;
       std::this_thread::sleep_for(kStatusInterval)) {
    if (std::string now = status_at(server); now != status) return now;
  }
  throw Timeout(fmt::format("the model of {} stays {}", server.url, status));
}

class LlamaServer final : public InferenceBackend {
 public:
  using InferenceBackend::InferenceBackend;

  [[nodiscard]] Start prepare(const std::filesystem::path& /*base*/) const override {
    // Create an empty model file as a placeholder. In router mode, llama-server lists the model
    // files at startup, but reads one only when it is told to load it.
    make_folders(folder_);
    replace_file(file(), "");
    const std::int64_t slots = settings_.inference.max_sequences;
    return {{"llama-server"},
            {"--host",
             "${RLRUN_BIND}",
             "--port",
             "${RLRUN_PORT}",
             "--models-dir",
             folder_,
             "--no-models-autoload",
             "--offline",
             "--no-webui",
             "--no-warmup",
             "--fit",
             "off",
             "--cache-ram",
             "0",
             "--verbosity",
             "1",
             "--parallel",
             std::to_string(slots),
             "--ctx-size",
             std::to_string(slots * settings_.max_length),
             "--threads",
             std::to_string(std::max(1, static_cast<int>(settings_.inference.cpus)))},
            R"(export LLAMA_API_KEY="$RLRUN_SERVER_KEY")",
            {{"LLAMA_ARG_API_PREFIX", route("")}},
            route("/health")};
  }

  [[nodiscard]] Completion generate(const Server& server, const Request& request) const override {
    json::value answer;
    try {
      answer = server.post(route("/completion"),
                           {{"model", kServedName},
                            {"prompt", json::value_from(request.context)},
                            {"n_predict", request.max_tokens},
                            {"samplers", json::array{"temperature", "min_p", "top_k", "top_p"}},
                            {"temperature", request.temperature},
                            {"top_p", request.truncation.top_p},
                            {"top_k", request.truncation.top_k},
                            {"min_p", request.truncation.min_p},
                            {"seed", request.seed >> 33U},
                            {"n_probs", 1},
                            {"post_sampling_probs", true},
                            {"response_fields", json::array{"completion_probabilities"}}});
    } catch (const Cancelled&) {
      throw;
    } catch (const Error& error) {
      // The process that holds the model may have died while the router lives on.
      if (status_at(server) != "loaded") throw ServerFault(error.what());
      throw;
    }
    Completion completion;
    for (const json::value& entry : answer.at("completion_probabilities").as_array()) {
      completion.tokens.push_back(json::value_to<std::int32_t>(entry.at("id")));
      completion.logprobs.push_back(std::log(json::value_to<float>(entry.at("prob"))));
    }
    return completion;
  }

  void load(const Server& server, const std::filesystem::path& model) override {
    helper_.call({"to_gguf.write",
                  {{"folder", model.string()},
                   {"path", file().string()},
                   {"shape", gguf_shape_of(settings_.model)}}});
    if (wait_while(server, "loading") == "loaded") {
      server.post(route("/models/unload"), {{"model", kServedName}});
      wait_while(server, "loaded");
    }
    server.post(route("/models/load"), {{"model", kServedName}});
    if (wait_while(server, "loading") != "loaded") {
      throw ServerFault(
          fmt::format("{} cannot load {}; its log says why", server.url, file().string()));
    }
  }

 private:
  [[nodiscard]] std::filesystem::path file() const {
    return folder_ / fmt::format("{}.gguf", kServedName);
  }

  PythonProcess helper_;
};

}  // namespace

std::unique_ptr<InferenceBackend> llama_backend(const ServerSettings& settings,
                                                const std::filesystem::path& folder) {
  return std::make_unique<LlamaServer>(settings, folder);
}

}  // namespace rlrun::rl

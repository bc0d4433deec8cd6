#include "rl/inference/backend.hpp"

#include <fmt/format.h>

#include "base/http/http.hpp"
#include "rl/common/json.hpp"

namespace rlrun::rl {
namespace {

json::value ask_server(const Server& server, const std::string& path, const std::string& body) {
  constexpr int kFirstServerError = 500;
  try {
    const http::Response response = http::ask(
        {server.url + path, body, server.limit, server.is_unwanted, server.key, server.stop});
    json::error_code not_json;
    if (response.is_success()) return json::parse(response.body, not_json);
    const std::string text = fmt::format("{}{} {}", server.url, path, response.describe());
    if (response.status < kFirstServerError) throw Error(text);
    throw ServerFault(text);
  } catch (const Unreachable& error) {
    throw ServerFault(error.what());
  }
}

}  // namespace

json::value Server::post(const std::string& path, const json::object& body) const {
  return ask_server(*this, path, json::serialize(body));
}

json::value Server::get(const std::string& path) const { return ask_server(*this, path, ""); }

std::string InferenceBackend::memory_fraction() const {
  const double share = settings_.inference.gpus / static_cast<double>(settings_.inference.tp);
  return fmt::format("{:.4g}", kServersShareOfGpu * std::min(share, 1.0));
}

std::unique_ptr<InferenceBackend> backend_of(const ServerSettings& settings,
                                             const std::filesystem::path& folder) {
  const Backend backend = settings.inference.backend;
  return (backend == Backend::vllm     ? vllm_backend
          : backend == Backend::sglang ? sglang_backend
                                       : llama_backend)(settings, folder);
}

}  // namespace rlrun::rl

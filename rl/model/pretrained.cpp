#include "rl/model/pretrained.hpp"

#include <fmt/format.h>

#include "base/os/files.hpp"
#include "rl/model/config_file.hpp"
#include "rl/model/llama_shape.hpp"
#include "rl/model/tokenizer.hpp"
#include "rl/python/python_process.hpp"

namespace rlrun::rl {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMaxCompanionBytes = std::size_t{256} << 20U;

void add_end_tokens(const ConfigFile& from, ModelInfo& model) {
  const json::value* ends = from.keys.if_contains("eos_token_id");
  if (ends == nullptr || ends->is_null()) return;
  const auto tokens = ends->is_array() ? from.get<std::vector<std::int32_t>>("eos_token_id")
                                       : std::vector{from.get<std::int32_t>("eos_token_id")};
  model.end_tokens.insert(model.end_tokens.end(), tokens.begin(), tokens.end());
}

fs::path locate_files(const std::string& name, const std::vector<std::string>& files) {
  if (fs::is_directory(name)) return name;
  if (fs::exists(name) || name.starts_with('/') || name.starts_with('.') || name.starts_with('~')) {
    throw Error(fmt::format("the model '{}' is not a folder", name));
  }
  return json::value_to<std::string>(PythonProcess().call(
      {"hub.download", {{"name", name}, {"files", json::value_from(files)}}, kDownloadLimit}));
}

ConfigFile describe(const fs::path& file) { return {file, read_json_object(file)}; }

}  // namespace

ModelInfo read_description(const fs::path& folder, Head head) {
  const ConfigFile config = describe(folder / "config.json");
  require_llama(config, head);
  ModelInfo found{.vocabulary_size = config.vocabulary_size(),
                  .context = config.size("max_position_embeddings", 1 << 30, 2048),
                  .dtype_keys = {"dtype", "torch_dtype"}};
  if (const fs::path file = folder / "generation_config.json"; fs::exists(file))
    add_end_tokens(describe(file), found);
  add_end_tokens(config, found);
  for (const std::string& name : kCompanions) {
    if (fs::exists(folder / name))
      found.files[name] = without_mark(read_file(folder / name, kMaxCompanionBytes));
  }
  if (!can_tokenize(found)) {
    throw Error(
        fmt::format("{} has no tokenizer.json; transformers' `tokenizer.save_pretrained` writes it",
                    folder.string()));
  }
  return found;
}

fs::path locate_description(const std::string& name) { return locate_files(name, kCompanions); }

fs::path locate_weights(const std::string& name) {
  return locate_files(name, {"model*.safetensors", "model.safetensors.index.json"});
}

}  // namespace rlrun::rl

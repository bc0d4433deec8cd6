#include "rl/model/llama_files.hpp"

#include <bit>

#include "base/os/files.hpp"
#include "base/text.hpp"
#include "rl/common/json.hpp"
#include "rl/model/llama_shape.hpp"
#include "rl/model/model_folder.hpp"

namespace rlrun::rl {
namespace {

static_assert(std::endian::native == std::endian::little, "safetensors is little-endian");

}  // namespace

std::string safetensors_header(const ModelInfo& model, bool bf16) {
  json::object table{{"__metadata__", json::object{{"format", "pt"}}}};
  std::size_t offset = 0;
  for (const Parameter& parameter : llama_parameters(llama_shape_of(model))) {
    const std::size_t end = offset + parameter.count() * (bf16 ? 2 : 4);
    table[parameter.name] = json::object{{"dtype", bf16 ? "BF16" : "F32"},
                                         {"shape", json::value_from(parameter.shape)},
                                         {"data_offsets", json::array{offset, end}}};
    offset = end;
  }
  std::string text = json::serialize(table);
  text.resize((text.size() + 7) / 8 * 8, ' ');
  const std::uint64_t length = text.size();
  return std::string(text_of(std::as_bytes(std::span(&length, 1)))) + text;
}

std::vector<std::string> files_of_llama(const ModelInfo& model) {
  std::vector<std::string> names{kModelFile, "config.json"};
  for (const auto& [name, content] : model.files) {
    if (name != "config.json") names.push_back(name);
  }
  return names;
}

FileSum write_llama(const std::filesystem::path& folder, const ModelInfo& model,
                    const Buckets& weights, bool bf16) {
  write_companions(folder, model, bf16);
  return write_array(folder / kModelFile, safetensors_header(model, bf16), weights);
}

}  // namespace rlrun::rl

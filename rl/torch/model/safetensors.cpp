#include "rl/torch/model/safetensors.hpp"

#include <ATen/ops/empty.h>
#include <fcntl.h>
#include <unistd.h>

#include "rl/common/json.hpp"
#include "rl/model/array_files.hpp"
#include "rl/model/model_files.hpp"
#include "rl/model/model_folder.hpp"
#include "rl/torch/model/buckets.hpp"
#include "rl/torch/model/device.hpp"

namespace rlrun::rl {
namespace {

/// The safetensors format's own limit on the size of a header.
constexpr std::uint64_t kMaxHeaderBytes = 100'000'000;

/// One safetensors file.
class Shard {
 public:
  explicit Shard(std::filesystem::path path)
      : path_(std::move(path)),
        file_(check(open(path_.c_str(), O_RDONLY | O_CLOEXEC), "cannot read " + path_.string())) {
    std::uint64_t length = 0;
    fill(0, std::as_writable_bytes(std::span(&length, 1)));
    std::string header(length <= kMaxHeaderBytes ? length : 0, '\0');
    fill(sizeof length, std::as_writable_bytes(std::span(header)));
    boost::json::error_code error;
    boost::json::value table = boost::json::parse(header, error);
    if (!table.is_object())
      refuse("is not a safetensors file; if it came by git, run `git lfs pull`");
    table_ = std::move(table.get_object());
    start_ = sizeof length + length;
  }

  [[nodiscard]] bool has(const std::string& name) const { return table_.contains(name); }

  /// Returns the parameter as a 1-D tensor, in the file's dtype.
  [[nodiscard]] at::Tensor read(const Parameter& parameter) const {
    const std::map<std::string, at::ScalarType> types{
        {"F32", at::kFloat}, {"BF16", at::kBFloat16}, {"F16", at::kHalf}};
    const auto* entry = table_.if_contains(parameter.name);
    if (entry == nullptr) refuse("has no " + parameter.name);
    for (const char* key : {"dtype", "shape", "data_offsets"}) {
      if (!entry->is_object() || !entry->get_object().contains(key))
        refuse("has " + parameter.name + " without its " + key);
    }
    const std::string type(entry->at("dtype").as_string());
    if (!types.contains(type))
      refuse("has " + parameter.name + " as " + type + ", and not as F32, BF16 or F16");
    if (const auto wanted = boost::json::value_from(parameter.shape);
        entry->at("shape") != wanted) {
      refuse("has " + parameter.name + " in the shape " + serialize(entry->at("shape")) +
             ", where rlrun expects " + serialize(wanted));
    }
    at::Tensor tensor = at::empty({parameter.count()}, types.at(type));
    fill(start_ + entry->at("data_offsets").at(0).to_number<std::uint64_t>(), span_of(tensor));
    return tensor;
  }

 private:
  void fill(std::uint64_t offset, std::span<std::byte> into) const {
    while (!into.empty()) {
      const auto count = check(TEMP_FAILURE_RETRY(pread(file_.get(), into.data(), into.size(),
                                                        static_cast<off_t>(offset))),
                               "cannot read " + path_.string());
      if (count == 0) refuse("is cut short");
      into = into.subspan(count);
      offset += count;
    }
  }

  [[noreturn]] void refuse(const std::string& problem) const {
    throw Error(path_.string() + " " + problem);
  }

  std::filesystem::path path_;
  Fd file_;
  boost::json::object table_;
  std::uint64_t start_ = 0;
};

/// A model's safetensors files: either a single one, or shards with an index.
class Shards {
 public:
  explicit Shards(std::filesystem::path folder) : folder_(std::move(folder)) {}

  bool has(const std::string& name) {
    return files_ ? files_->contains(name) : shard(kModelFile).has(name);
  }

  at::Tensor read(const Parameter& parameter) {
    if (!files_) return shard(kModelFile).read(parameter);
    if (!files_->contains(parameter.name))
      throw Error((folder_ / kIndexFile).string() + " has no " + parameter.name);
    return shard(files_->at(parameter.name)).read(parameter);
  }

 private:
  Shard& shard(const std::string& file) {
    return open_.try_emplace(file, folder_ / file).first->second;
  }

  std::filesystem::path folder_;
  std::optional<WeightMap> files_ = read_weight_map(folder_);
  std::map<std::string, Shard> open_;
};

constexpr const char* kHeadName = "lm_head.weight";

}  // namespace

bool has_own_head(const std::filesystem::path& folder, const LlamaShape& model) {
  Shards shards(folder);
  const Parameter embedding = llama_parameters(model).front();
  if (!shards.has(kHeadName) || !shards.has(embedding.name)) return false;
  const at::Tensor head = shards.read({kHeadName, embedding.shape});
  return !shards.read(embedding).to(head.dtype()).equal(head);
}

Buckets read_safetensors(const std::filesystem::path& folder, const LlamaShape& model, Head head) {
  Shards shards(folder);
  std::vector<Parameter> parameters = llama_parameters(model, head);
  // With tied embeddings, a file may store either the embedding or the LM head.
  if (model.tied_embeddings && !shards.has(parameters.front().name) && shards.has(kHeadName)) {
    parameters.front().name = kHeadName;
  }
  auto next = parameters.begin();
  at::Tensor unused = at::empty({0});
  Buckets buckets;
  // Convert the weights one bucket (a fixed-size chunk) at a time, so that the driver's heap holds
  // only the current bucket and tensor. The whole model still ends up in this node's object store.
  for (std::int64_t left = llama_size(model, head); left > 0;) {
    const at::Tensor bucket =
        at::empty({std::min<std::int64_t>(left, kBucketBytes / sizeof(float))}, at::kFloat);
    for (at::Tensor room = bucket; room.numel() > 0;) {
      if (unused.numel() == 0) unused = shards.read(*next++);
      const std::int64_t count = std::min(room.numel(), unused.numel());
      room.narrow(0, 0, count).copy_(unused.narrow(0, 0, count));
      room = room.slice(0, count);
      unused = unused.slice(0, count);
    }
    buckets.push_back(to_buffer(bucket));
    left -= bucket.numel();
  }
  return buckets;
}

}  // namespace rlrun::rl

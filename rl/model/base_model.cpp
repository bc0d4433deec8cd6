#include "rl/model/base_model.hpp"

#include <fmt/format.h>

#include "rl/model/pretrained.hpp"
#include "rl/model/tokenizer.hpp"
#include "rl/progress.hpp"

namespace rlrun::rl {

void describe_model(Config& config, const std::filesystem::path& source) {
  if (!config.model.is_built_in()) {
    Pretrained found = read_description(source, config.model, Head::policy);
    config.model = std::move(found.model);
    config.model_files = std::move(found.files);
  }
  Tokens all = Tokenizer(config.model_files).end_tokens(config.sampling.stop_tokens);
  Tokens& ends = config.model.end_tokens;
  all.insert(all.begin(), ends.begin(), ends.end());
  ends.clear();
  std::ranges::copy_if(all, std::back_inserter(ends), [&](std::int32_t token) {
    return token >= 0 && token < config.model.vocabulary_size &&
           std::ranges::find(ends, token) == ends.end();
  });
  if (ends.empty()) {
    throw Error(
        fmt::format("{} has no token that ends a turn; set orchestrator.sampling.stop_tokens, "
                    "or generate.stop_tokens for `rlrun generate`",
                    config.model.name));
  }
  if (config.seq_len > config.model.context) {
    throw Error(fmt::format("seq_len is {}, but {} has a context of {}", config.seq_len,
                            config.model.name, config.model.context));
  }
}

void load_base_model(Config& config) {
  const bool is_made = config.model.is_built_in();
  Progress::say(
      is_made ? fmt::format("Making the base model ({} supervised steps)", config.warm_up.steps)
              : "Loading " + config.model.name);
  const std::filesystem::path source = is_made ? "" : locate_model(config.model.name, Head::policy);
  describe_model(config, source);
  config.base = is_made ? warm_up(config) : read_safetensors(source, config.model, Head::policy);
}

FileSum obtain_base_model(const std::filesystem::path& folder, Config& config,
                          const std::optional<FileSum>& known) {
  const std::filesystem::path path = folder / kModelFile;
  if (known && std::filesystem::exists(path)) {
    if (ArrayFile file = read_array(path); file.sum == known) {
      describe_model(config, folder);
      config.base = std::move(file.array);
      return file.sum;
    }
  }
  const bool is_made = config.model.is_built_in();
  load_base_model(config);
  if (known && sum_of(safetensors_header(config.model), config.base) != known) {
    throw Error(fmt::format(
        "cannot resume: {} is missing or damaged, and {}. Put it back from a copy", path.string(),
        is_made ? "this machine does not make the same weights again"
                : config.model.name + " has other weights by now"));
  }
  return write_llama(folder, config, config.base);
}

}  // namespace rlrun::rl

#include "rl/model_source/base_model.hpp"

#include <fmt/format.h>

#include "rl/common/json.hpp"
#include "rl/common/progress.hpp"
#include "rl/model/pretrained.hpp"
#include "rl/model/tokenizer.hpp"

namespace rlrun::rl {

namespace {

/// Writes `ends` into generation_config.json as the EOS tokens, so that other programs end a turn
/// where this run does. A base model's chat template often closes a turn with a token that the
/// model's files do not list as EOS.
void list_end_tokens(ModelFiles& files, const Tokens& ends) {
  const bool has_file = files.contains("generation_config.json");
  json::object listed =
      json::parse(files.at(has_file ? "generation_config.json" : "config.json")).as_object();
  const json::value& given = listed["eos_token_id"];
  const auto is_listed = [&](std::int32_t token) {
    return given.is_array() ? std::ranges::count(given.get_array(), token) > 0 : given == token;
  };
  if (std::ranges::all_of(ends, is_listed)) return;
  if (!has_file) {
    listed = {{"bos_token_id", json::value(listed["bos_token_id"])},
              {"pad_token_id", json::value(listed["pad_token_id"])}};
  }
  listed["eos_token_id"] = json::value_from(ends);
  files["generation_config.json"] = json::serialize(listed) + "\n";
}

/// Unties `lm_head` from the embedding, as transformers does when the files have both tensors and
/// they differ.
void untie_embeddings(Config& config) {
  config.model.tied_embeddings = false;
  json::object settings = json::parse(config.model_files.at("config.json")).as_object();
  settings["tie_word_embeddings"] = false;
  config.model_files["config.json"] = json::serialize(settings);
}

}  // namespace

void describe_model(Config& config, const std::filesystem::path& source) {
  if (!config.model.is_built_in()) {
    Pretrained found = read_description(source, config.model, Head::policy);
    config.model = std::move(found.model);
    config.model_files = std::move(found.files);
  }
  const Tokenizer::Description tokenizer = Tokenizer(config).describe();
  config.model.opens_thought = tokenizer.opens_thought;
  Tokens& ends = config.model.end_tokens;
  const auto add = [&](const Tokens& tokens) {
    std::ranges::copy_if(tokens, std::back_inserter(ends), [&](std::int32_t token) {
      return token >= 0 && token < config.model.vocabulary_size &&
             std::ranges::find(ends, token) == ends.end();
    });
  };
  add(std::exchange(ends, {}));
  add(tokenizer.ends);
  if (!config.model.is_built_in()) list_end_tokens(config.model_files, ends);
  add(tokenizer.stops);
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
  if (config.model.tied_embeddings && has_own_head(source, config.model)) untie_embeddings(config);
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

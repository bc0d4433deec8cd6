#include "rl/model_source/base_model.hpp"

#include <fmt/format.h>

#include "rl/backends/torch_library.hpp"
#include "rl/common/json.hpp"
#include "rl/common/progress.hpp"
#include "rl/model/llama_files.hpp"
#include "rl/model/model_folder.hpp"
#include "rl/model/tokenizer.hpp"

namespace rlrun::rl {

namespace {

/// Writes the tokens `ends` into generation_config.json as EOS tokens, so that other programs stop
/// generating at the same tokens as this run. A base model's chat template often ends a message
/// with a token that the model's files do not list as EOS.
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

std::unique_ptr<ModelSource> source_of(const BaseModelSettings& settings) {
  return model_source(settings.model.name, settings.toy, settings.seed);
}

/// Returns `info` with the fields that depend on the tokenizer filled in: whether a reply starts
/// inside a reasoning block (`opens_thought`), and the EOS and stop tokens (`end_tokens`).
ModelInfo completed(ModelInfo info, const BaseModelSettings& settings) {
  const Tokenizer::Description tokenizer =
      make_tokenizer(info, settings.model, settings.stop_tokens)->describe();
  info.opens_thought = tokenizer.opens_thought;
  Tokens& ends = info.end_tokens;
  const auto add = [&](const Tokens& tokens) {
    std::ranges::copy_if(tokens, std::back_inserter(ends), [&](std::int32_t token) {
      return token >= 0 && token < info.vocabulary_size &&
             std::ranges::find(ends, token) == ends.end();
    });
  };
  add(std::exchange(ends, {}));
  add(tokenizer.ends);
  list_end_tokens(info.files, ends);
  add(tokenizer.stops);
  if (ends.empty()) {
    throw Error(
        fmt::format("{} has no token that ends a turn; set orchestrator.sampling.stop_tokens, "
                    "or generate.stop_tokens for `rlrun generate`",
                    settings.model.name));
  }
  if (settings.seq_len > info.context) {
    throw Error(fmt::format("seq_len is {}, but {} has a context of {}", settings.seq_len,
                            settings.model.name, info.context));
  }
  return info;
}

[[noreturn]] void refuse_other_weights(const std::filesystem::path& copy,
                                       const ModelSource& source) {
  throw Error(
      fmt::format("cannot resume: {} is missing or damaged, and {}. Put it back from a copy",
                  copy.string(), source.phrases().other_weights));
}

bool has_weights(const std::filesystem::path& folder, const FileSum& known) {
  try {
    return sum_of_weights(folder) == known;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

ModelInfo describe_base_model(const BaseModelSettings& settings) {
  return completed(source_of(settings)->describe(std::nullopt), settings);
}

LoadedModel load_base_model(const BaseModelSettings& settings, const BackendFactory& backends) {
  const auto source = source_of(settings);
  Progress::say(source->phrases().loading);
  return source->load(describe_base_model(settings), backends);
}

SavedModel obtain_base_model(const std::filesystem::path& folder, const BaseModelSettings& settings,
                             const BackendFactory& backends, const std::optional<FileSum>& known) {
  const std::filesystem::path path = folder / kModelFile;
  const auto source = source_of(settings);
  if (known && std::filesystem::exists(path)) {
    if (ArrayFile file = read_array(path); file.sum == known) {
      return {{completed(source->describe(folder), settings), std::move(file.array)}, file.sum};
    }
  }
  LoadedModel model = load_base_model(settings, backends);
  if (known && sum_of(safetensors_header(model.info), model.weights) != known)
    refuse_other_weights(path, *source);
  FileSum sum = write_llama(folder, model.info, model.weights);
  return {std::move(model), std::move(sum)};
}

SavedModel link_base_model(const std::filesystem::path& folder, const BaseModelSettings& settings,
                           const std::optional<FileSum>& known) {
  const auto source = source_of(settings);
  const auto hosted = [&](ModelInfo info, FileSum sum) {
    info.folder = absolute(folder);
    return SavedModel{{std::move(info)}, std::move(sum)};
  };
  if (known && has_weights(folder, *known))
    return hosted(completed(source->describe(folder), settings), *known);
  const ModelInfo info = describe_base_model(settings);
  const auto original = source->weights_folder();
  if (original) {
    if (known && !has_weights(*original, *known)) refuse_other_weights(folder, *source);
    Progress::say(source->phrases().loading);
    link_weights(*original, folder);
    for (const auto& [name, content] : info.files) replace_file(folder / name, content);
  } else {
    write_llama(folder, info, load_base_model(settings, torch_backends()).weights);
  }
  FileSum sum = sum_of_weights(folder);
  if (known && sum != known) refuse_other_weights(folder, *source);
  return hosted(info, std::move(sum));
}

}  // namespace rlrun::rl

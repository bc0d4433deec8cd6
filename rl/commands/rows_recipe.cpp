#include "rl/commands/rows_recipe.hpp"

#include <fmt/format.h>

#include "rl/commands/rows_file.hpp"
#include "rl/common/json.hpp"

namespace rlrun::rl {
namespace {

constexpr int kRecipeFormat = 1;
constexpr const char* kPromptsKey = "the prompts";

}  // namespace

RowsRecipe::RowsRecipe(const ResolvedConfig& settings, const PromptSets& prompts)
    : prompts_(prompts),
      settings_(settings.values),
      inputs_(inputs_of_model(settings.config.model.name, true)) {
  std::erase_if(settings_, [](const auto& entry) {
    const std::string& key = entry.first;
    return key == "output_dir" || key == "data.name" || key == "generate.shard" ||
           is_at(key, "roles") || is_at(key, "inference");
  });
}

bool RowsRecipe::check(const std::filesystem::path& folder) const {
  const std::filesystem::path rows = folder / RowsFile::kName;
  if (!exists(rows) || file_size(rows) == 0) return false;
  json::object was = read_json_object(folder / kName);
  if (was["format"] != kRecipeFormat) {
    throw Error(
        fmt::format("{} is damaged, or of a later release of rlrun", (folder / kName).string()));
  }
  const auto texts_in = [](const json::value& object) {
    Inputs texts;
    for (const auto& [key, value] : object.is_object() ? object.get_object() : json::object()) {
      if (value.is_string()) texts[key] = value.get_string();
    }
    return texts;
  };
  Inputs recorded = texts_in(was);
  std::vector<std::string> changes = changed_inputs(recorded, settings_);
  if (changes.empty()) {
    changes = changed_inputs(texts_in(was["inputs"]), inputs_);
    if (!prompts_.are_known_as(recorded[kPromptsKey], was["inputs"].is_null())) {
      changes.emplace_back(kPromptsKey);
    }
  }
  if (changes.empty()) return true;
  throw Error(fmt::format(
      "cannot resume {}: you changed {}. Change that back, or start anew with another output_dir",
      folder.string(), fmt::join(changes, ", ")));
}

void RowsRecipe::write(const std::filesystem::path& folder) const {
  json::object file{{"format", kRecipeFormat},
                    {kPromptsKey, prompts_.fingerprint},
                    {"inputs", json::value_from(inputs_)}};
  for (const auto& [key, value] : settings_) file[key] = value;
  replace_file(folder / kName, json::serialize(file) + "\n");
}

}  // namespace rlrun::rl

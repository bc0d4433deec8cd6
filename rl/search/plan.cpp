#include "rl/search/plan.hpp"

#include <rlrun/errors.hpp>

#include <fmt/format.h>

#include "rl/model_source/model_source.hpp"
#include "rl/tracking/ownership.hpp"

namespace rlrun::rl {

Plan::Plan(RawConfig& given, std::vector<std::string> arguments)
    : kind(given.kind),
      search(read_search(given.settings, kind == Kind::sft ? "eval_loss" : "eval_accuracy")),
      base(read_config(given)),
      arguments_(std::move(arguments)) {
  if (kind == Kind::generate) throw Error("a search needs a config of `train` or of `sft`");
  for (const auto& [key, value] : base.values) {
    if (key.ends_with(".labels") && !value.empty()) {
      given.settings.reject(key,
                            "cannot be set in a search, whose trials go into placement groups");
    }
  }
  for (const Choice& trial : search.trials) {
    try {
      std::ignore = settings_of(trial, base.config.output_dir);
    } catch (const Error& error) {
      throw Error(fmt::format("search.ranges give a trial with {}, and then: {}", describe(trial),
                              error.what()));
    }
  }
}

ResolvedConfig Plan::settings_of(const Choice& trial,
                                 const std::filesystem::path& output_dir) const {
  std::vector<std::string> arguments = arguments_;
  for (const auto& [key, value] : trial)
    arguments.push_back(fmt::format("--set={}={}", key, value));
  RawConfig given(arguments, kind);
  given.settings.assign_text("output_dir", output_dir);
  given.settings.drop("search");
  share_date(given.settings);
  return read_config(given);
}

void Plan::share_date(Settings& settings) const {
  ModelConfig model;
  settings.read("model.name", model.name);
  if (!model_source(model.name)->defaults().takes_template_settings) return;
  const std::string& own = base.config.model.date;
  settings.suggest("model.date=" + (own.empty() ? start_date_of(base.config.output_dir) : own));
}

SearchState Plan::blank_search_state() const {
  const long rungs = search.method == SearchMethod::asha ? search.rungs : 1;
  return {search.metric, search.maximize, rungs_for(base.config.max_steps, search.divisor, rungs),
          search.divisor, search.trials};
}

std::string describe(const Choice& trial) {
  std::string text;
  for (const auto& [key, value] : trial)
    text += fmt::format("{}{}={}", text.empty() ? "" : " ", key, value);
  return text;
}

}  // namespace rlrun::rl

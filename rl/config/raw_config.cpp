#include "rl/config/raw_config.hpp"

#include <rlrun/errors.hpp>

#include <fmt/format.h>

#include <algorithm>

#include "rl/config/prime_rl.hpp"

namespace rlrun::rl {
namespace {

constexpr const char* kUsage = "the arguments are CONFIG.toml... [--set KEY=VALUE]...";
const std::vector<std::string> kKinds{"train", "sft", "generate"};

void merge_arguments(Settings& settings, const std::vector<std::string>& arguments) {
  std::vector<std::string> assignments;
  bool has_file = false;
  for (auto argument = arguments.begin(); argument != arguments.end(); ++argument) {
    if (*argument == "@") continue;
    if (!argument->starts_with('-')) {
      settings.merge_file(argument->substr(argument->starts_with('@') ? 1 : 0));
      has_file = true;
      continue;
    }
    const std::size_t sign = argument->find('=');
    std::string flag = argument->substr(0, sign);
    // As in prime-rl, `--TABLE.KEY VALUE` is short for `--set TABLE.KEY=VALUE`.
    const bool is_key = flag.starts_with("--") && flag.find('.') != std::string::npos;
    if (flag != "--set" && !is_key)
      throw Error(fmt::format("unknown flag '{}'; {}", *argument, kUsage));
    if (sign == std::string::npos && ++argument == arguments.end()) {
      throw Error(fmt::format("{} needs {}", flag, is_key ? "a value" : "KEY=VALUE"));
    }
    const std::string value = sign == std::string::npos ? *argument : argument->substr(sign + 1);
    std::ranges::replace(flag, '-', '_');
    assignments.push_back(is_key ? flag.substr(2) + "=" + value : value);
  }
  if (!has_file) throw Error(fmt::format("no config file is named; {}", kUsage));
  for (const std::string& assignment : assignments) settings.assign(assignment);
}

Kind kind_by_tables(const Settings& settings) {
  if (!settings.keys_at("generate").empty()) return Kind::generate;
  return settings.keys_at("data").empty() ? Kind::train : Kind::sft;
}

}  // namespace

std::string name_of(Kind kind) { return kKinds.at(static_cast<std::size_t>(kind)); }

RawConfig::RawConfig(const std::vector<std::string>& arguments, std::optional<Kind> wanted) {
  merge_arguments(settings, arguments);
  settings.suggest("command=" + name_of(wanted.value_or(kind_by_tables(settings))));
  settings.read("command", kind, kKinds);
  if (wanted && kind != *wanted) {
    settings.reject("command",
                    fmt::format("is '{0}', so this config is for `rlrun {0}`", name_of(kind)));
  }
  notes = accept_prime_rl(settings, kind);
}

}  // namespace rlrun::rl

#include "cli/shell/completion.hpp"

#include <rlrun/errors.hpp>

#include <CLI/App.hpp>

#include "cli/call/call.hpp"
#include "runtime/discovery/record.hpp"

namespace rlrun::cli {
namespace {

using Choices = std::set<std::string>;

Choices flags_of(const CLI::App& command) {
  Choices flags;
  for (const CLI::Option* option : command.get_options()) {
    for (const std::string& name : option->get_lnames()) flags.insert("--" + name);
  }
  return flags;
}

Choices actors_for(const std::string& command, Cluster& cluster) {
  const auto status = cluster.status();
  Choices names;
  for (const auto actor : status->getActors()) {
    if (command != "logs" && actor.getPhase() == wire::ActorState::Phase::DEAD) continue;
    if (command == (actor.getIsService() ? "call" : "resolve")) continue;
    const std::string name = wire::read(actor.getName());
    const std::size_t slash = name.rfind('/');
    if (command != "scale") names.insert(name);
    if (command == "scale" && slash != std::string::npos) names.insert(name.substr(0, slash));
  }
  return names;
}

/// Returns the completions for a command's next positional argument. `given` holds the positional
/// arguments typed so far.
Choices arguments_for(const std::string& command, const Wanted& wanted,
                      const std::vector<std::string>& given) {
  static const Choices kTakeActors{"call", "logs", "resolve", "restart", "scale", "stack"};
  if (!kTakeActors.contains(command)) return {};
  Cluster cluster(wanted);
  if (given.empty() || command == "logs") return actors_for(command, cluster);
  if (command != "call" || given.size() > 1) return {};
  const auto methods = methods_of(cluster, *cluster.select(given[0]).front());
  Choices names;
  for (const auto method : methods->getMethods()) names.insert(wire::read(method.getName()));
  return names;
}

Choices choices_for(const CLI::App& app, Wanted wanted, const std::vector<std::string>& words) {
  Choices choices;
  const CLI::App* command = &app;
  for (const CLI::App* one : app.get_subcommands({})) {
    if (words.size() == 1 && !one->get_group().empty()) choices.insert(one->get_name());
    if (words.size() > 1 && one->get_name() == words[0]) command = one;
  }
  std::vector<std::string> given;
  std::string flag;  // The previous word, if it is a flag that takes a value.
  for (std::size_t index = command == &app ? 0 : 1; index + 1 < words.size(); ++index) {
    const std::string& word = words[index];
    const CLI::Option* option = command->get_option_no_throw(word);
    if (word == "--") return {};
    if (word == "=") continue;  // Bash splits --flag=value into three words.
    if (flag == "--cluster") wanted = word;
    if (word.starts_with("--cluster=")) wanted = word.substr(word.find('=') + 1);
    if (flag.empty() && !word.starts_with('-')) given.push_back(word);
    flag = word.starts_with('-') && option != nullptr && option->get_items_expected_min() > 0 ? word
                                                                                              : "";
  }
  if (words.back().starts_with('-')) return flags_of(*command);
  if (flag == "--cluster" || command->get_name() == "down") {
    for (const auto& record : discovery::read_records()) choices.insert(record.name);
  } else if (flag.empty()) {
    choices.merge(arguments_for(command->get_name(), wanted, given));
  }
  return choices;
}

}  // namespace

std::vector<std::string> complete(const CLI::App& app, Wanted wanted,
                                  const std::vector<std::string>& words) {
  std::vector<std::string> fitting;
  if (words.empty()) return fitting;
  try {
    std::ranges::copy_if(choices_for(app, std::move(wanted), words), std::back_inserter(fitting),
                         [&](const std::string& word) { return word.starts_with(words.back()); });
  } catch (const Error&) {
    return {};
  }
  return fitting;
}

}  // namespace rlrun::cli

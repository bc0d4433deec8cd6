#include "rl/config/read_trackers.hpp"

#include "rl/common/json.hpp"
#include "rl/config/secrets.hpp"

namespace rlrun::rl {
namespace {

template <class Value>
void read_into(json::object& object, Settings& settings, const std::string& key, Value value) {
  settings.read(key, value);
  object[key.substr(key.find('.') + 1)] = json::value_from(value);
}

}  // namespace

void read_trackers(Settings& settings, Config& config) {
  if (settings.has_table("wandb")) {
    // A search passes on only the keys that are set, and an empty table has none.
    settings.suggest("wandb.project=\"\"");
    json::object wandb;
    for (const char* key : {"wandb.project", "wandb.entity", "wandb.name", "wandb.group"})
      read_into(wandb, settings, key, std::string());
    read_into(wandb, settings, "wandb.tags", std::vector<std::string>());
    read_into(wandb, settings, "wandb.offline", false);
    config.trackers["wandb"] = json::serialize(wandb);
  }
  if (settings.has_table("mlflow")) {
    settings.suggest("mlflow.experiment=\"\"");
    std::string url;
    read_url_with_secrets(settings, "mlflow.url", url);
    json::object mlflow{{"url", url}};
    for (const char* key : {"mlflow.experiment", "mlflow.name"})
      read_into(mlflow, settings, key, std::string());
    config.trackers["mlflow"] = json::serialize(mlflow);
  }
}

}  // namespace rlrun::rl

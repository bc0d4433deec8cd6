#include "launchers/cloud/cloud_file.hpp"

#include <rlrun/errors.hpp>

#include <boost/json.hpp>
#include <fmt/format.h>

#include <algorithm>

#include "base/os/files.hpp"
#include "base/toml/settings.hpp"
#include "runtime/discovery/record.hpp"

namespace rlrun::cloud {
namespace {

constexpr std::int64_t kMaxVms = 2000;

void read_timeouts(Settings& settings, Timeouts& timeouts) {
  const auto read = [&](const char* key, Duration& time, double least) {
    double seconds = in_seconds(time);
    settings.read(key, seconds, least, 1e7);
    time = from_seconds(seconds);
  };
  read("timeouts.boot", timeouts.boot, 1);
  read("timeouts.lost", timeouts.lost, 0);
  read("timeouts.idle", timeouts.idle, 1);
  read("timeouts.list_lag", timeouts.list_lag, 0);
  read("timeouts.list_interval", timeouts.list_interval, 0.1);
}

void read_size(Settings& settings, const std::string& table, Pool& pool) {
  const bool is_elastic = settings.has(table + "min") || settings.has(table + "max");
  if (is_elastic && settings.has(table + "count")) {
    settings.reject(table + "count", "cannot stand beside min and max");
  }
  std::int64_t count = is_elastic ? 0 : 1;
  settings.read(table + "count", count, 0, kMaxVms);
  settings.read(table + "min", count, 0, kMaxVms);
  pool.least = count;
  settings.read(table + "max", count, count, kMaxVms);
  pool.most = count;
}

void read_offer(Settings& settings, const std::string& table, placement::Overrides& offer) {
  double cpus = 0;
  std::int64_t gpus = 0;
  settings.read(table + "cpus", cpus, 0, 1e6);
  settings.read(table + "gpus", gpus, 0, 4096);
  if (settings.has(table + "cpus")) offer.cpus = cpus;
  if (settings.has(table + "gpus")) offer.gpus = gpus;
  for (const std::string& name : settings.names_in(table + "labels")) {
    settings.read(fmt::format("{}labels.{}", table, name), offer.labels[name]);
  }
  for (const std::string& name : settings.names_in(table + "resources")) {
    settings.read(fmt::format("{}resources.{}", table, name), offer.custom[name], 0, 1e9);
  }
}

Pool read_pool(Settings& settings, const std::string& name, bool on_aws) {
  const std::string table = "pools." + name + ".";
  Pool pool{name};
  read_size(settings, table, pool);
  read_offer(settings, table, pool.offer);
  pool.offer.labels["pool"] = name;
  settings.read(table + "image", pool.image);
  settings.read(table + "type", pool.type);
  settings.read(table + "spot", pool.spot);
  settings.read(table + "network", pool.network);
  settings.read(table + "setup", pool.set_up);
  if (!on_aws) return pool;

  settings.read(table + "security_groups", pool.security_groups);
  settings.read(table + "key_name", pool.key_name);
  settings.read(table + "request", pool.request);
  boost::json::error_code error;
  if (!pool.request.empty() && !boost::json::parse(pool.request, error).is_object()) {
    settings.reject(table + "request", "must be a JSON object");
  }
  return pool;
}

void check_complete(const Cloud& cloud, const std::string& file) {
  const auto require = [&](const std::string& value, const std::string& key) {
    if (value.empty()) throw Error(fmt::format("{} needs '{}'", file, key));
  };
  if (cloud.pools.empty()) throw Error(file + " has no pool; add a table such as [pools.gpu]");
  if (!discovery::is_cluster_name(cloud.name)) {
    throw Error(
        fmt::format("{} needs a 'name' of up to 100 letters, digits, '.', '_' and '-', and "
                    "'{}' is none",
                    file, cloud.name));
  }
  if (cloud.provider == Cloud::Provider::commands) {
    require(cloud.commands.create, "commands.create");
    require(cloud.commands.list, "commands.list");
    return require(cloud.commands.remove, "commands.delete");
  }
  // Require the cloud region in the config file. If it were read from the environment, `rlrun down`
  // might later search a different region and miss the cluster's VMs.
  require(cloud.aws.region, "aws.region");
  for (const Pool& pool : cloud.pools) {
    require(pool.image, "pools." + pool.name + ".image");
    require(pool.type, "pools." + pool.name + ".type");
  }
}

}  // namespace

const Pool& Cloud::pool(const std::string& called) const {
  return *std::ranges::find(pools, called, &Pool::name);
}

Source read_source(const std::filesystem::path& path) {
  return {std::filesystem::absolute(path), read_file(path), variable("AWS_PROFILE").value_or("")};
}

Cloud parse_cloud(const Source& source, const std::string& name) {
  const std::string file = source.path.filename();
  Settings settings;
  settings.merge_text(source.text, file);
  Cloud cloud{source, source.path.stem()};
  settings.read("name", cloud.name);
  if (!name.empty()) cloud.name = name;
  if (settings.has("commands.create")) cloud.provider = Cloud::Provider::commands;
  settings.read("provider", cloud.provider, {"aws", "commands"});
  settings.read("addresses", cloud.public_addresses, {"private", "public"});
  settings.read("head_address", cloud.head_address);
  bool untrusted = false;
  settings.read("untrusted_network", untrusted);
  if (settings.has("untrusted_network")) cloud.untrusted_network = untrusted;
  read_timeouts(settings, cloud.timeouts);
  settings.read("ssh.user", cloud.ssh.user);
  settings.read("ssh.key", cloud.ssh.key);
  settings.read("ssh.port", cloud.ssh.port, 1, 65535);
  settings.read("aws.region", cloud.aws.region);
  settings.read("aws.profile", cloud.aws.profile);
  settings.read("aws.endpoint_url", cloud.aws.endpoint_url);
  settings.read("commands.create", cloud.commands.create);
  settings.read("commands.list", cloud.commands.list);
  settings.read("commands.delete", cloud.commands.remove);
  for (const std::string& pool : settings.names_in("pools")) {
    cloud.pools.push_back(read_pool(settings, pool, cloud.provider == Cloud::Provider::aws));
  }
  // The config may define no VM pool because of a typo in [pools.NAME]. Parse a dummy pool so that
  // the valid keys are known, and the "unknown key" error can suggest the right spelling.
  if (cloud.pools.empty()) read_pool(settings, "NAME", true);
  settings.reject_unknown_keys();
  check_complete(cloud, file);
  return cloud;
}

}  // namespace rlrun::cloud

// The EC2 provider, which uses the user's `aws` command and its credentials.
#include <rlrun/errors.hpp>

#include <boost/json.hpp>
#include <fmt/format.h>

#include <algorithm>

#include "base/process/captured.hpp"
#include "base/text.hpp"
#include "launchers/cloud/provider.hpp"

namespace rlrun::cloud {
namespace {

namespace json = boost::json;

constexpr const char* kClusterTag = "rlrun:cluster";
constexpr const char* kPoolTag = "rlrun:pool";

std::string text_at(const json::value& object, const char* key) {
  const json::value* found = object.as_object().if_contains(key);
  return found != nullptr && found->is_string() ? json::value_to<std::string>(*found)
                                                : std::string();
}

class Aws final : public Provider {
 public:
  explicit Aws(const Cloud& cloud) : cloud_(cloud) {}

  std::vector<std::string> create(const Pool& pool, std::size_t count) override {
    const json::value answer = run("run-instances", creation(pool, count));
    std::vector<std::string> ids;
    for (const auto& instance : answer.at("Instances").as_array())
      ids.push_back(text_at(instance, "InstanceId"));
    return ids;
  }

  std::vector<Vm> list() override {
    const json::array filters{
        json::object{{"Name", fmt::format("tag:{}", kClusterTag)},
                     {"Values", json::array{cloud_.tag()}}},
        json::object{{"Name", "instance-state-name"},
                     {"Values", json::array{"pending", "running", "stopping", "stopped"}}}};
    const json::value answer = run("describe-instances", {{"Filters", filters}});
    std::vector<Vm> vms;
    for (const auto& reservation : answer.at("Reservations").as_array()) {
      for (const auto& instance : reservation.at("Instances").as_array())
        vms.push_back(vm_of(instance));
    }
    return vms;
  }

  void remove(const std::vector<std::string>& ids) override {
    constexpr std::size_t kMostInARequest = 1000;
    for (std::size_t first = 0; first < ids.size(); first += kMostInARequest) {
      const auto part =
          std::span(ids).subspan(first, std::min(kMostInARequest, ids.size() - first));
      run("terminate-instances", {{"InstanceIds", json::array(part.begin(), part.end())}});
    }
  }

  [[nodiscard]] std::string describe_creation(const Pool& pool, std::size_t count) const override {
    return shell_line(words_for("run-instances", creation(pool, count)));
  }

 private:
  [[nodiscard]] json::object creation(const Pool& pool, std::size_t count) const {
    json::object request =
        pool.request.empty() ? json::object() : json::parse(pool.request).as_object();
    request["ImageId"] = pool.image;
    request["InstanceType"] = pool.type;
    // Allow EC2 to create fewer VMs than requested; the autoscaler requests the rest later.
    request["MinCount"] = 1;
    request["MaxCount"] = count;
    if (!pool.network.empty()) request["SubnetId"] = pool.network;
    if (!pool.key_name.empty()) request["KeyName"] = pool.key_name;
    if (!pool.security_groups.empty())
      request["SecurityGroupIds"] = json::value_from(pool.security_groups);
    if (pool.spot) request.emplace("InstanceMarketOptions", json::object{{"MarketType", "spot"}});
    tag(request, {{kClusterTag, cloud_.tag()},
                  {kPoolTag, pool.name},
                  {"Name", fmt::format("{}-{}", cloud_.name, pool.name)}});
    return request;
  }

  /// Adds `tags` to any instance tags in the user's request, since EC2 wants them in one list.
  static void tag(json::object& request, std::map<std::string, std::string> tags) {
    json::array& all =
        request.emplace("TagSpecifications", json::array()).first->value().as_array();
    auto* own = std::ranges::find(all, "instance",
                                  [](const auto& each) { return text_at(each, "ResourceType"); });
    if (own == all.end()) own = &all.emplace_back(json::object{{"ResourceType", "instance"}});
    json::array& list = own->as_object().emplace("Tags", json::array()).first->value().as_array();
    for (const auto& given : list) {
      if (text_at(given, "Key") == "Name") tags.erase("Name");
    }
    for (const auto& [key, value] : tags)
      list.push_back(json::object{{"Key", key}, {"Value", value}});
  }

  [[nodiscard]] Vm vm_of(const json::value& instance) const {
    Vm vm{text_at(instance, "InstanceId"),
          {},
          text_at(instance, cloud_.public_addresses ? "PublicIpAddress" : "PrivateIpAddress"),
          text_at(instance.at("State"), "Name").starts_with("stop")};
    for (const auto& each : instance.at("Tags").as_array()) {
      if (text_at(each, "Key") == kPoolTag) vm.pool = text_at(each, "Value");
    }
    return vm;
  }

  [[nodiscard]] std::vector<std::string> words_for(const char* action,
                                                   const json::object& request) const {
    std::vector<std::string> words{"aws", "ec2", action, "--region=" + cloud_.aws.region,
                                   "--output=json"};
    if (!cloud_.aws.profile.empty()) words.push_back("--profile=" + cloud_.aws.profile);
    if (!cloud_.aws.endpoint_url.empty())
      words.push_back("--endpoint-url=" + cloud_.aws.endpoint_url);
    words.insert(words.end(), {"--cli-input-json", json::serialize(request)});
    return words;
  }

  json::value run(const char* action, const json::object& request) {
    Command command{words_for(action, request)};
    // AWS_PROFILE is the one that the cluster started with. It stays a variable, since --profile
    // would turn off any keys in the environment.
    command.environment.erase("AWS_PROFILE");
    if (const std::string& profile = cloud_.source.aws_profile; !profile.empty()) {
      command.environment["AWS_PROFILE"] = profile;
    }
    command.environment["AWS_CLI_AUTO_PROMPT"] = "off";
    const std::string name = fmt::format("aws ec2 {}", action);
    json::error_code error;
    json::value answer = json::parse(Captured(name, command).finish(cloud_.timeouts.boot), error);
    if (error) throw Error(name + " printed something other than JSON");
    return answer;
  }

  const Cloud& cloud_;
};

}  // namespace

std::unique_ptr<Provider> make_aws(const Cloud& cloud) { return std::make_unique<Aws>(cloud); }

}  // namespace rlrun::cloud

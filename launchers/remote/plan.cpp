#include "launchers/remote/plan.hpp"

#include "launchers/remote/json.hpp"

namespace rlrun::remote {

std::string text_of(const Plan& plan) {
  const launchers::Launch& launch = plan.launch;
  json::array others;
  for (const ssh::SshSession& session : plan.others) {
    json::object other = to_json({session.host, session.ssh_options});
    other["spec"] = ssh::line_of(session.spec);
    other["set_up"] = json::value_from(session.set_up);
    others.emplace_back(std::move(other));
  }
  return json::serialize(json::object{{"spec", ssh::line_of({launch, "", "", plan.address})},
                                      {"name", launch.name},
                                      {"program", json::value_from(launch.program)},
                                      {"log_folder", launch.log_folder.string()},
                                      {"min_nodes", launch.min_nodes.value_or(0)},
                                      {"goes_on_short", launch.goes_on_short},
                                      {"others", others}});
}

Plan read_plan(const std::filesystem::path& path) {
  const json::value root = read_json(path);
  const ssh::RemoteNodeSpec own = ssh::parse_spec(text_at(root, "spec"));
  Plan plan{own.launch, own.own_address};
  plan.launch.name = text_at(root, "name");
  plan.launch.program = words_at(root, "program");
  plan.launch.log_folder = text_at(root, "log_folder");
  plan.launch.goes_on_short = root.at("goes_on_short").as_bool();
  if (const auto nodes = root.at("min_nodes").to_number<std::size_t>())
    plan.launch.min_nodes = nodes;
  for (const json::value& other : root.at("others").as_array()) {
    const Connection connection = connection_in(other);
    plan.others.push_back({connection.host, ssh::parse_spec(text_at(other, "spec")),
                           connection.options, words_at(other, "set_up")});
  }
  return plan;
}

}  // namespace rlrun::remote

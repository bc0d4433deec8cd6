#include "cli/commands/list.hpp"

#include <rlrun/errors.hpp>

#include <boost/json.hpp>
#include <fmt/format.h>

#include <algorithm>

#include "cli/inspect/json.hpp"
#include "cli/output/print.hpp"
#include "cli/output/table.hpp"
#include "launchers/cloud/cloud_state.hpp"
#include "launchers/remote/remote_head.hpp"
#include "runtime/discovery/find.hpp"

namespace rlrun::cli {
namespace {

struct Listed {
  std::string name, state;
  std::string head{}, job{};
  std::size_t nodes = 0;
};

std::vector<Listed> find_all() {
  std::vector<Listed> all;
  for (const discovery::Record& record : discovery::running_clusters()) {
    Listed& cluster = all.emplace_back(Listed{record.name, "running", record.hostname, record.job});
    try {
      const auto answer = discovery::HeadClient(discovery::contact_of(record))
                              .ask([](wire::Builder message) { message.setAwaitNodes(0); },
                                   std::chrono::seconds(2));
      for (const auto node : answer->getStatus().getNodes())
        cluster.nodes += node.getAlive() ? 1 : 0;
    } catch (const Error&) {
      cluster.state = "silent";
    }
  }
  for (const std::string& name : remote::remote_names()) {
    if (const auto remote = remote::read_remote(name))
      all.push_back({name, "remote", remote->head.host.label()});
  }
  for (const std::string& name : cloud::clusters_with_state()) {
    if (std::ranges::count(all, name, &Listed::name) == 0) all.push_back({name, "abandoned"});
  }
  return all;
}

}  // namespace

void print_clusters(bool as_json) {
  boost::json::array objects;
  std::vector<Row> rows{{"CLUSTER", "STATE", "NODES", "HEAD", "JOB"}};
  std::string advice;
  for (const auto& [name, state, head, job, nodes] : find_all()) {
    objects.push_back(boost::json::object{
        {"name", name}, {"state", state}, {"nodes", nodes}, {"head", head}, {"job", job}});
    rows.push_back({name, state, state == "remote" ? "" : std::to_string(nodes), head, job});
    if (state == "abandoned")
      advice += fmt::format("{0} may have left VMs; `rlrun down {0}` deletes them\n", name);
  }
  print(as_json            ? json_line(objects)
        : rows.size() == 1 ? "no clusters\n"
                           : as_table(rows) + advice);
}

}  // namespace rlrun::cli

#include "runtime/discovery/find.hpp"

#include <rlrun/errors.hpp>

#include <fmt/format.h>

#include "base/environment.hpp"
#include "runtime/discovery/brief.hpp"
#include "runtime/discovery/home.hpp"
#include "runtime/link/hosts.hpp"

namespace rlrun::discovery {
namespace {

constexpr std::chrono::seconds kProbeLimit{2};

enum class Health { running, ended, unknown };

Health probe(const Record& record) {
  if (record.head.host.empty() && record.head.machine != link::machine_id()) {
    // It listens on its own host alone. If that is this host, the host has started again since.
    return record.hostname == host_name() ? Health::ended : Health::unknown;
  }
  HeadClient head(contact_of(record));
  try {
    const auto answer = head.loop.ask(
        head.control, [](wire::Builder message) { message.setGetCluster(); },
        deadline_after(kProbeLimit));
    return answer || record.head.machine == link::machine_id() ? Health::running : Health::unknown;
  } catch (const Unreachable&) {
    return record.head.machine == link::machine_id() ? Health::ended : Health::unknown;
  } catch (const Error&) {
    return Health::running;  // It refused us, and asking it again will show why.
  }
}

Contact only_running(const std::vector<Record>& candidates, const std::string& which) {
  const std::vector<Record> running = running_clusters(candidates);
  std::vector<std::string> names;
  names.reserve(running.size());
  for (const Record& each : running)
    names.push_back(fmt::format("{} (on {})", each.name, each.hostname));
  if (running.size() == 1) return contact_of(running.front());
  if (running.empty()) {
    throw Unreachable(
        fmt::format("no running cluster{} can be reached from here; records are in {}", which,
                    home_folder().string()));
  }
  throw Error(fmt::format("several clusters{} are running; choose one with --cluster: {}", which,
                          fmt::join(names, ", ")));
}

}  // namespace

std::vector<Record> running_clusters(std::vector<Record> candidates) {
  std::erase_if(candidates, [](const Record& record) {
    const Health health = probe(record);
    if (health == Health::ended) remove_record(record);
    return health != Health::running;
  });
  return candidates;
}

Contact contact_of(const Record& record) {
  return {record.head, link::Credentials::from_token(user_token(), record.id),
          fmt::format("cluster {} on {}", record.name, record.hostname)};
}

Contact find_cluster(std::optional<std::string> wanted) {
  if (!wanted) wanted = variable("RLRUN_CLUSTER");
  if (!wanted) return only_running(read_records(), "");
  if (const auto path = variable(kBriefVariable); path && access(path->c_str(), R_OK) == 0) {
    const auto brief = read_brief(*path);
    if (wire::read(brief->getDriver().getCluster().getName()) == *wanted) return contact_in(*brief);
  }
  if (wanted->find(':') != std::string::npos) {
    const link::HostAndPort address = link::parse_host_and_port(*wanted);
    return {{.host = link::resolve(address.host).front(), .port = address.port},
            link::Credentials::from_token(user_token()),
            "the cluster at " + *wanted};
  }
  if (const auto record = read_record(*wanted)) return contact_of(*record);
  std::vector<Record> records = read_records();
  std::erase_if(records, [&](const Record& record) { return record.job != *wanted; });
  return only_running(records, fmt::format(" with the name or job id '{}'", *wanted));
}

void publish(const Record& record) {
  if (create_record(record)) return;
  if (const auto old = read_record(record.name)) {
    const bool earlier_attempt =
        !record.job.empty() && old->job == record.job && old->launch != record.launch;
    const Health health =
        earlier_attempt && old->head.machine != record.head.machine ? Health::ended : probe(*old);
    if (health == Health::ended || (health == Health::unknown && !old->head.host.empty())) {
      remove_record(*old);
    }
  }
  if (create_record(record)) return;
  throw Error(fmt::format(
      "a cluster named {} is running already; choose another --name, or remove {} if it has ended",
      record.name, record_path(record.name).string()));
}

}  // namespace rlrun::discovery

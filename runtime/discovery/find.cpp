#include "runtime/discovery/find.hpp"

#include <rlrun/errors.hpp>

#include <fmt/format.h>

#include <future>

#include "base/os/environment.hpp"
#include "runtime/discovery/home.hpp"
#include "runtime/discovery/worker_spec.hpp"
#include "runtime/link/hosts.hpp"

namespace rlrun::discovery {
namespace {

constexpr std::chrono::seconds kProbeLimit{2};

enum class Health { running, ended, unknown };

Health probe(const Record& record) {
  if (record.head.host.empty() && record.head.machine != link::machine_id()) {
    // This cluster cannot be probed: its head accepts only local connections, and its recorded
    // machine id differs from this host's. Machine ids change at each boot, so if the hostnames
    // match, this host has rebooted and the cluster has ended.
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
    // The head replied with an error, which shows that it is running. Ignore the error here: the
    // caller's next request to the head will report it.
    return Health::running;
  }
}

std::string list_of(const std::vector<Record>& records) {
  std::vector<std::string> names;
  names.reserve(records.size());
  for (const Record& each : records)
    names.push_back(fmt::format("{} (on {})", each.name, each.hostname));
  return fmt::format("{}", fmt::join(names, ", "));
}

Contact only_running(const std::vector<Record>& candidates, const std::string& which) {
  const std::vector<Record> running = running_clusters(candidates);
  if (running.size() == 1) return contact_of(running.front());
  if (!running.empty()) {
    throw Error(fmt::format("several clusters{} are running; choose one with --cluster: {}", which,
                            list_of(running)));
  }
  // Find the clusters that did not answer the probe. They are the ones whose record files still
  // exist, since `running_clusters` has removed the files of those that are known to have ended.
  std::vector<Record> silent = candidates;
  std::erase_if(silent, [](const Record& record) { return !exists(record_path(record.name)); });
  const std::string why = silent.empty()
                              ? ""
                              : fmt::format(
                                    "there is no answer from {}, which may have ended, be stopped, "
                                    "or listen on its own host alone; ",
                                    list_of(silent));
  throw Unreachable(
      fmt::format("no running cluster{} can be reached from here; {}records are in {}", which, why,
                  home_folder().string()));
}

}  // namespace

std::vector<Record> running_clusters(const std::vector<Record>& candidates) {
  // Probe in parallel, since each cluster that does not answer costs a full timeout.
  std::vector<std::future<Health>> probes;
  probes.reserve(candidates.size());
  for (const Record& record : candidates) {
    probes.push_back(std::async(std::launch::async | std::launch::deferred, probe, record));
  }
  std::vector<Record> running;
  for (std::size_t index = 0; index < candidates.size(); ++index) {
    const Health health = probes[index].get();
    if (health == Health::ended) remove_record(candidates[index]);
    if (health == Health::running) running.push_back(candidates[index]);
  }
  return running;
}

Contact contact_of(const Record& record) {
  return {record.head, link::Credentials::from_token(user_token(), record.id),
          fmt::format("cluster {} on {}", record.name, record.hostname)};
}

Contact find_cluster(std::optional<std::string> wanted) {
  if (!wanted) wanted = variable("RLRUN_CLUSTER");
  if (!wanted) return only_running(read_records(), "");
  if (const auto path = variable(kSpecVariable); path && access(path->c_str(), R_OK) == 0) {
    const auto spec = read_spec(*path);
    if (wire::read(spec->getDriver().getCluster().getName()) == *wanted) return contact_in(*spec);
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

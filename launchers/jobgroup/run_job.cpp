#include "launchers/jobgroup/run_job.hpp"

#include <rlrun/rlrun.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <future>

#include "base/clock.hpp"
#include "base/ids.hpp"
#include "base/text.hpp"

namespace rlrun::jobgroup {
namespace {

/// The time window over which a task's restarts are counted against its limit. It is longer than
/// any job, so that every restart counts.
constexpr std::chrono::years kWholeJob{10};

std::string own_address() { return self().node.address; }
RLRUN_TASK(own_address);

PlacementGroup reserve_for(const std::string& what, const std::vector<Resources>& bundles) {
  try {
    return reserve({bundles, Placement::spread});
  } catch (const Unplaceable& error) {
    throw Unplaceable(fmt::format("{} cannot run here: {}", what, error.what()));
  }
}

/// Reserves a placement group for each task, with one bundle per rank. A restarted rank returns to
/// its bundle, and so stays on the same node for as long as that node lives.
std::vector<PlacementGroup> reserve_nodes(const Job& job) {
  // Reserve for the largest task first. Otherwise small tasks might take part of every node, and
  // leave no node with room for a large one.
  std::multimap<std::tuple<double, double, std::size_t>, std::size_t, std::greater<>> by_size;
  for (const Task& task : job.tasks) {
    by_size.emplace(std::tuple(task.resources.gpus, task.resources.cpus, task.resources.memory),
                    by_size.size());
  }
  std::vector<PlacementGroup> places(job.tasks.size());
  std::vector<Resources> all;
  for (const auto& [size, number] : by_size) {
    const Task& task = job.tasks[number];
    places[number] = reserve_for("task " + task.name, std::vector(task.nodes, task.resources));
    all.insert(all.end(), task.nodes, task.resources);
  }
  // Request all the tasks' bundles as one placement group, only to check that they can fit at once.
  // Tasks that fit one by one, but not together, would otherwise wait for ever.
  reserve_for("the group as a whole", all);
  return places;
}

Environment shared_variables(const Job& job, const std::vector<PlacementGroup>& places) {
  Environment variables{{"SKYPILOT_JOBGROUP_NAME", job.name}};
  for (std::size_t number = 0; number < places.size(); ++number) {
    std::vector<Ref<std::string>> addresses;
    addresses.reserve(places[number].size());
    while (addresses.size() < places[number].size()) {
      addresses.push_back(
          task<&own_address>(TaskOptions{.name = "a place for " + job.tasks[number].name,
                                         .resources = {},
                                         .on = places[number][addresses.size()]}));
    }
    for (int index = 0; const std::string& address : get(addresses)) {
      variables[peer_variable(job.tasks[number], index++)] = address;
    }
  }
  return variables;
}

/// Returns the wrapper script that runs one rank of a task. Each task runs as a group of rlrun
/// services, which get the same environment variables in every rank and after every restart. The
/// script therefore sets the variables that vary: the node rank and the nodes' addresses. It takes
/// the task's `workdir`, `setup`, `run` and repository from the variables RLRUN_JOB_*.
Program program_of(const Job& job, const Task& task) {
  std::string script = R"(
set -- "$RLRUN_JOB_WORKDIR" "$RLRUN_JOB_SETUP" "$RLRUN_JOB_RUN" "$RLRUN_JOB_URL" "$RLRUN_JOB_REF"
unset RLRUN_JOB_WORKDIR RLRUN_JOB_SETUP RLRUN_JOB_RUN RLRUN_JOB_URL RLRUN_JOB_REF
refresh() {
  local rank found
  for ((rank = 0; rank < $3; ++rank)); do
    found=$(rlrun resolve --host --timeout "$4" "$2/$rank" 2>/dev/null) && export "$1$rank=$found"
  done
}
if [ "$RLRUN_INCARNATION" != 0 ]; then
)";
  for (const Task& peer : job.tasks) {
    // Wait only for the addresses of this task's own ranks. Another task of the job may already
    // have finished, in which case looking up its address would never succeed.
    script += fmt::format("  refresh {} {}.{} {} {}\n", peer_prefix(peer), peer.name, job.name,
                          peer.nodes, &peer == &task ? 600 : 0);
  }
  std::vector<std::string> own_nodes;
  own_nodes.reserve(task.nodes);
  for (int index = 0; index < task.nodes; ++index)
    own_nodes.push_back("$" + peer_variable(task, index));
  script += fmt::format(R"(fi
export SKYPILOT_NODE_RANK=$RANK SKYPILOT_NODE_IPS="{}"
if [ -n "$4" ]; then
  git clone --quiet -- "$4" "$RLRUN_SCRATCH/workdir" && cd "$RLRUN_SCRATCH/workdir" || exit
  if [ -n "$5" ]; then git checkout --quiet "$5" -- || exit; fi
fi
if [ -n "$1" ] && ! cd -- "$1" 2>/dev/null; then
  echo "workdir must be on every node, and $HOSTNAME has no $1" >&2
  exit 1
fi
if [ -n "$2" ]; then bash -c "$2" setup || exit; fi
exec bash -c "$3" run
)",
                        fmt::join(own_nodes, "\n"));
  Program program{{"rlrun", "enter-task"}};
  for (const auto& [source, target] : task.mounts)
    program.command.insert(program.command.end(), {source, target});
  program.command.insert(program.command.end(), {"--", "bash", "-c", script, task.name});
  return program;
}

std::vector<Service> start(const Job& job, const Task& task, const PlacementGroup& place,
                           Environment shared) {
  Environment variables = task.variables;
  variables.merge(shared);
  variables.insert(
      {{"SKYPILOT_NUM_NODES", std::to_string(task.nodes)},
       {"SKYPILOT_NUM_GPUS_PER_NODE", fmt::format("{:g}", std::ceil(task.resources.gpus))},
       {"SKYPILOT_TASK_ID", fmt::format("{}_{}_{:016x}", job.name, task.name, random_number())},
       {"PYTHONUNBUFFERED", "1"}});
  // These are not arguments, since a service would replace ${RANK} and the like in those.
  variables["RLRUN_JOB_WORKDIR"] = task.workdir;
  variables["RLRUN_JOB_SETUP"] = task.setup;
  variables["RLRUN_JOB_RUN"] = task.run;
  variables["RLRUN_JOB_URL"] = task.git_url;
  variables["RLRUN_JOB_REF"] = task.git_ref;
  const Supervisor supervisor = supervise(
      {.strategy = Restart::one_for_all, .max_restarts = task.max_restarts, .within = kWholeJob});
  return serve_group(task.nodes,
                     {.name = fmt::format("{}.{}", task.name, job.name),
                      .resources = task.resources,
                      .on = place,
                      .supervisor = supervisor,
                      .env = variables,
                      .collective = true},
                     program_of(job, task));
}

void stop_after(Duration delay, const std::vector<Service>& ranks,
                const std::vector<Ref<void>>& ends) {
  std::ignore = wait(ends, ends.size(), delay);
  std::vector<std::future<void>> kills;
  kills.reserve(ranks.size());
  for (const Service& rank : ranks)
    kills.push_back(std::async(std::launch::async, &Service::kill, rank));
}

}  // namespace

void run_job(const Job& job) {
  std::vector<PlacementGroup> places = reserve_nodes(job);
  const Environment shared = shared_variables(job, places);
  std::vector<std::vector<Service>> ranks;
  std::vector<std::vector<Ref<void>>> ends;
  std::vector<Ref<void>> pending;
  std::vector<Ref<void>> primaries;
  for (const Task& task : job.tasks) {
    ranks.push_back(start(job, task, places[ranks.size()], shared));
    ends.emplace_back();
    for (const Service& rank : ranks.back()) {
      pending.push_back(ends.back().emplace_back(rank.finished()));
      if (task.is_primary) primaries.push_back(pending.back());
    }
  }
  places.clear();

  // Also monitor the job's auxiliary (non-primary) tasks, such as servers. Otherwise a primary task
  // could wait forever for a server that has failed permanently.
  while (!primaries.empty()) {
    const Waited<void> waited = wait(pending, 1);
    get(waited.ready);
    std::erase(primaries, waited.ready.front());
    pending = waited.pending;
  }
  std::vector<std::future<void>> stops;
  stops.reserve(ranks.size());
  for (std::size_t number = 0; number < ranks.size(); ++number) {
    stops.push_back(std::async(std::launch::async, stop_after, job.tasks[number].termination_delay,
                               ranks[number], ends[number]));
  }
}

}  // namespace rlrun::jobgroup

#include "launchers/ray/ray_cluster.hpp"

#include <fmt/format.h>

#include <cmath>

#include "base/clock.hpp"
#include "base/ids.hpp"

namespace rlrun::ray {
namespace {

using namespace std::chrono_literals;

constexpr Duration kStartLimit = 10min;
/// The share of a node's memory that Ray's object store takes by default.
constexpr double kStoreShare = 0.3;

/// Ray's nodes tell this actor when they have started, through `rlrun call`.
class Roll {
 public:
  explicit Roll(Channel<int> started) : started_(std::move(started)) {}
  void started() const { started_.send(0); }

 private:
  Channel<int> started_;
};
RLRUN_ACTOR(Roll, started);

/// Runs `ray start`. Its arguments are the roll's name, the command `ray`, and more flags. Ray's
/// sockets are in its folder, whose path must therefore be short.
constexpr const char* kStartRay = R"sh(
roll=$1 ray=$2 folder=$RLRUN_SCRATCH
shift 2
if ((${#folder} > 36)); then
  folder=$(mktemp -d /tmp/ray-XXXXXX) || exit
  trap 'rm -rf "$folder"' EXIT
fi
# With grpc, Ray would start its client server on a fixed port. Without, it refuses this flag.
python=$(dirname "$(command -v "$ray")")/python3
[[ -x $python ]] || python=python3
if [[ " $* " == *" --head "* ]] && "$python" -c 'import grpc' 2>/dev/null; then
  set -- "$@" --ray-client-server-port=0
fi
: >"$folder/start.log"
set -o pipefail
# `cat` dies of the SIGTERM that ends Ray, which hides Ray's complaints that its head has gone too.
RAY_TMPDIR=$folder PYTHONUNBUFFERED=1 "$ray" start --block --temp-dir="$folder" "$@" 2> >(cat >&2) |
  while IFS= read -r line; do
    [[ $line != *"Ray runtime started"* ]] || rlrun call "$roll" started >/dev/null
    printf '%s\n' "$line" >>"$folder/start.log"
  done
status=$?
tail -n 8 "$folder/start.log" >&2
exit $status
)sh";

}  // namespace

RayCluster::RayCluster(const std::string& ray) {
  const std::string token = fmt::format("{:016x}{:016x}{:016x}{:016x}", random_number(),
                                        random_number(), random_number(), random_number());
  redact(token);
  variables_ = {{"RAY_AUTH_MODE", "token"}, {"RAY_AUTH_TOKEN", token}};
  const Node own = self().node;
  name_ = spawn<Roll>({.on = own}, started_).name();
  const Endpoint head =
      start(ray, own, 0, {"--head", "--port=${RLRUN_PORT}", "--dashboard-port=0"}).endpoint();
  await(1);
  const std::string host =
      head.host.find(':') == std::string::npos ? head.host : "[" + head.host + "]";
  const std::string address = fmt::format("{}:{}", host, head.port);
  for (const Node& node : nodes()) {
    if (node.id != own.id) start(ray, node, ends_.size(), {"--address=" + address});
  }
  await(ends_.size() - 1);
  variables_["RAY_ADDRESS"] = address;
}

Service RayCluster::start(const std::string& ray, const Node& node, std::size_t index,
                          const std::vector<std::string>& flags) {
  // The host that only launches the others has Ray's head, but none of its work.
  const Resources resources = node.labels.contains("launcher")
                                  ? Resources{}
                                  : Resources{node.resources.cpus, node.resources.gpus};
  const auto store =
      static_cast<std::size_t>(kStoreShare * static_cast<double>(node.resources.memory));
  Environment variables = variables_;
  variables["RAY_DEFAULT_OBJECT_STORE_MAX_MEMORY_BYTES"] = std::to_string(store);
  Program program{.command = {"bash", "-c", kStartRay, "ray", name_, ray, "--disable-usage-stats",
                              "--node-ip-address=${RLRUN_BIND}", "--min-worker-port=0",
                              "--max-worker-port=0", "--dashboard-agent-listen-port=0",
                              fmt::format("--num-cpus={:.0f}", std::floor(resources.cpus)),
                              fmt::format("--num-gpus={:.0f}", resources.gpus),
                              fmt::format("--memory={}", node.resources.memory - store)},
                  .release_port = true,
                  .permanent = true};
  program.command.insert(program.command.end(), flags.begin(), flags.end());
  // Ray sets this for each of its workers unless it is set, and rlrun would set it to all CPUs.
  if (!variable("OMP_NUM_THREADS"))
    program.command.insert(program.command.begin(), {"env", "-u", "OMP_NUM_THREADS"});
  Options options{
      .name = fmt::format("ray-{}", index), .resources = resources, .on = node, .env = variables};
  // A new head would know nothing of the program's actors, so it is not restarted.
  if (index > 0) options.supervisor = supervise({});
  const Service service = serve(options, program);
  ends_.push_back(service.finished());
  return service;
}

void RayCluster::await(std::size_t count) {
  for (const TimePoint deadline = deadline_after(kStartLimit); count > 0;) {
    get(wait(ends_, 1, 0s).ready);
    try {
      started_.receive(100ms);
      --count;
    } catch (const Timeout&) {
      if (steady_now() > deadline)
        throw Error(fmt::format("Ray has not started on {} nodes", count));
    }
  }
}

}  // namespace rlrun::ray

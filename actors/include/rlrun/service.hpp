// Services: external programs, such as an inference server, that are named, placed, supervised,
// given environment variables and logged in the same way as actors.
#pragma once

#include <rlrun/actor.hpp>

#include <chrono>
#include <string>
#include <vector>

namespace rlrun {

/// The health check of a service.
struct Health {
  /// The URL path to probe, which must answer 2xx. If it is empty, the service is ready as soon as
  /// its process has started.
  std::string http{};
  Duration ready_within = std::chrono::minutes(10);
  /// The interval between probes once the service is ready, and the timeout of each probe.
  Duration every = std::chrono::seconds(5);
  /// Once the service is ready, this many failed probes in a row make it count as dead.
  int misses = 3;
  std::string key{};  ///< The bearer token that each probe sends.
  /// Whether only rank 0 of a group is probed, for a server whose other ranks have no HTTP port.
  bool first_rank_only = false;
};

/// The program that a service runs.
struct Program {
  /// The executable and its arguments, run without a shell. ${NAME} is expanded for RLRUN_HOST,
  /// RLRUN_BIND, RLRUN_PORT, RLRUN_INCARNATION, RLRUN_SCRATCH and the variables of a `collective`
  /// group. Other braces are left alone, so that JSON can be passed.
  std::vector<std::string> command{};
  Health health{};
  /// The grace period between sending SIGTERM and SIGKILL to the service's process tree.
  Duration stop_grace = std::chrono::seconds(10);
  /// Whether rlrun releases the port that it reserved for the service just before starting its
  /// process. A server that binds with neither SO_REUSEADDR nor SO_REUSEPORT needs this. Another
  /// process may then take the port first.
  bool release_port = false;
  /// Whether exit status 0 is treated as a crash too, for a server that should never finish.
  bool permanent = false;
};

/// The address at which a service listens. It may change when the service restarts.
struct Endpoint {
  std::string host;  ///< A numeric IP address.
  int port = 0;
  int incarnation = 0;
};

namespace detail {
std::vector<ActorHandle> start_services(const Options& options, std::optional<int> group_size,
                                        const Program& program);
}

/// A handle to a service. It can be copied and passed to any process.
class Service {
 public:
  /// Makes an empty handle; using it throws.
  Service() = default;
  explicit Service(detail::ActorHandle handle) : handle_(std::move(handle)) {}

  /// Waits until the service is ready, and returns its address. After a restart, the host and the
  /// port may differ.
  Endpoint endpoint(Duration limit = forever) const;  // NOLINT(*-nodiscard): it also just waits
  /// Returns a ref that is ready when the service is. A coroutine awaits it first, so that
  /// `endpoint` does not block.
  [[nodiscard]] Ref<void> ready() const;
  /// Returns a ref that is ready when the service's process has exited with status 0. Any other
  /// status counts as a crash, and the ref stays pending while the service is restarted. If the
  /// service is one rank of a collective group, it finishes only when all the ranks do.
  [[nodiscard]] Ref<void> finished() const;
  /// `restart` restarts the service, and `kill` ends it permanently. Both send SIGTERM to its
  /// process first, and SIGKILL if it is still running after the grace period (`stop_grace`).
  Ref<void> restart() const { return Ref<void>(detail::restart(handle_)); }
  void kill() const { detail::kill(handle_); }

  [[nodiscard]] const std::string& name() const { return handle_.name; }

 private:
  friend Codec<Service>;
  detail::ActorHandle handle_;
};

template <>
struct Codec<Service> {
  static void write(Writer& to, const Service& service) { to.write(service.handle_); }
  static Service read(Reader& from) { return Service(from.read<detail::ActorHandle>()); }
  static detail::TypeSchema type_schema() { return {detail::TypeSchema::Kind::actor}; }
};

/// Starts a service, without waiting for it. Throws if `options` sets `retry`, `snapshot`,
/// `concurrency` or `call_limit`, since a service takes no calls.
Service serve(const Options& options, const Program& program);
std::vector<Service> serve_group(int size, const Options& options, const Program& program);

/// Waits until a service of that name exists and is ready, and returns its address.
Endpoint resolve(const std::string& name, Duration limit = forever);

}  // namespace rlrun

// Outside programs, with an actor's name, place, supervisor, variables and logs.
#pragma once

#include <rlrun/actor.hpp>

#include <chrono>
#include <string>
#include <vector>

namespace rlrun {

struct Health {
  std::string
      http{};  ///< A path that must answer 2xx. If empty, the program is ready once started.
  Duration ready_within = std::chrono::minutes(10);
  Duration every = std::chrono::seconds(5);  ///< Between probes once it is ready, and for each.
  int misses = 3;                            ///< So many failed probes in a row are then a death.
  std::string key{};                         ///< Each probe sends it as a bearer token.
};

struct Program {
  /// No shell reads it. ${NAME} stands for RLRUN_HOST, RLRUN_PORT, RLRUN_INCARNATION, RLRUN_SCRATCH
  /// or a variable of `collective`. Other braces are left alone, for JSON.
  std::vector<std::string> command{};
  Health health{};
  Duration stop_grace = std::chrono::seconds(10);  ///< From SIGTERM to the tree, until SIGKILL.
  /// For a server that binds with neither SO_REUSEADDR nor SO_REUSEPORT. The port is then let go
  /// just before the start, and another program may take it first.
  bool release_port = false;
  /// For a server that is never finished. Status 0 is then a death too.
  bool permanent = false;
};

struct Endpoint {
  std::string host;  ///< Numeric.
  int port = 0;
  int incarnation = 0;
};

/// A handle, which can be copied and passed to any process.
class Service {
 public:
  /// Leads to no service; using it throws.
  Service() = default;
  explicit Service(detail::ActorHandle handle) : handle_(std::move(handle)) {}

  /// Waits until it is ready. After a restart, the host and the port may differ.
  Endpoint endpoint(Duration limit = forever) const;  // NOLINT(*-nodiscard): it also just waits
  /// Status 0 is an end, and any other a death. It waits across restarts. The ranks of a collective
  /// group finish together.
  [[nodiscard]] Ref<void> finished() const;
  /// These two are as an actor's, but for the program's `stop_grace`.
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

/// Does not wait for the start. The options about calls have no meaning here, and are refused.
Service serve(const Options& options, const Program& program);
std::vector<Service> serve_group(int size, const Options& options, const Program& program);

/// Waits until there is a service of that name, and until it is ready.
Endpoint resolve(const std::string& name, Duration limit = forever);

}  // namespace rlrun

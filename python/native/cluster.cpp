// Binds the session, nodes, placement groups, supervisors and services.
#include <rlrun/rlrun.hpp>

#include "actors/driver/driver.hpp"
#include "python/native/mailbox.hpp"
#include "python/native/values.hpp"

namespace rlrun::python {
namespace {

/// A session that Python closes by a call, and not by garbage collection.
class OpenSession {
 public:
  OpenSession(std::vector<std::string> python, std::optional<std::string> cluster) {
    Blocking blocking;
    blocking.release_gil();
    session_ = new Session(
        detail::Driver::open({.python = std::move(python), .cluster = std::move(cluster)}));
  }

  [[nodiscard]] const Session* operator->() const {
    if (session_ == nullptr) throw Error("this session has ended");
    return session_;
  }
  void close() {
    const std::unique_ptr<Session> ending(std::exchange(session_, nullptr));
    Blocking blocking(Blocking::Signals::deferred);
    blocking.release_gil();
    const Session last(std::move(*ending));
  }

 private:
  Session* session_ = nullptr;
};

void bind_session(nb::module_& module) {
  nb::class_<OpenSession>(module, "Session")
      .def(nb::init<std::vector<std::string>, std::optional<std::string>>(), nb::arg("python"),
           nb::arg("cluster").none())
      .def("close", &OpenSession::close)
      .def_static("exit_status", detail::Driver::exit_status)
      .def("post_events",
           [](const OpenSession& session, const SharedMailbox& mailbox) {
             session->on_event([to = mailbox.shared](const Event& event) { to->post(event); });
           })
      .def("log_to", [](const OpenSession& session,
                        const nb::bytes& folder) { session->log_to(string_of(folder)); })
      .def("log",
           [](const OpenSession& session, const nb::bytes& text) { session->log(string_of(text)); })
      .def("show_run",
           [](const OpenSession& session, const nb::bytes& folder) {
             const std::string path = string_of(folder);
             const Blocking blocking;
             session->show_run(path);
           })
      .def("stop_requested", [](const OpenSession& session) { return session->stop_requested(); })
      .def("stopping",
           [](const OpenSession& session) { return Future{session->stopping().future()}; });
  module.def("redact", redact);
}

void bind_nodes(nb::module_& module) {
  nb::class_<Node>(module, "Node")
      .def_ro("hostname", &Node::hostname)
      .def_ro("address", &Node::address)
      .def_ro("resources", &Node::resources)
      .def_ro("labels", &Node::labels)
      .def_ro("id", &Node::id);
  module.def("nodes", nodes, MayWait());
  module.def("self", [] { return std::tuple(self().rank, self().incarnation, self().node); });
  const auto node_with = [](std::uint64_t id) { return Node{{}, {}, {}, id}; };
  module.def(
      "stored_bytes", [=](std::uint64_t node) { return stored_bytes(node_with(node)); }, MayWait());
  module.def("broadcast", [=](const Future& future, const std::vector<std::uint64_t>& ids) {
    std::vector<Node> targets;
    std::ranges::transform(ids, std::back_inserter(targets), node_with);
    return Future{detail::broadcast(future.shared, targets)};
  });
}

void bind_reservations(nb::module_& module) {
  module.def(
      "reserve",
      [](std::vector<Resources> bundles, int strategy, Labels labels) {
        const PlacementGroup group =
            reserve({std::move(bundles), static_cast<Placement>(strategy), std::move(labels)});
        return std::pair(Future{group.reservation().token}, group.reservation().id);
      },
      MayWait());
  module.def(
      "await_placement",
      [](const Future& token, std::uint64_t id, std::optional<double> timeout) {
        PlacementGroup({token.shared, id}, 0).wait(duration_of(timeout));
      },
      nb::arg("token"), nb::arg("id"), nb::arg("timeout").none(), MayWait());
  module.def(
      "supervise",
      [](int strategy, int max_restarts, double within, double backoff, std::uint64_t parent) {
        return supervise({static_cast<Restart>(strategy), max_restarts, duration_of(within),
                          duration_of(backoff), Supervisor{parent}})
            .id;
      },
      MayWait());
}

void bind_services(nb::module_& module) {
  using detail::ActorHandle;
  const auto as_tuple = [](const Endpoint& at) {
    return std::tuple(at.host, at.port, at.incarnation);
  };
  module.def(
      "serve",
      [](const Options& options, std::optional<int> group_size, const Program& program) {
        return detail::start_services(options, group_size, program);
      },
      nb::arg("options"), nb::arg("group_size").none(), nb::arg("program"), MayWait());
  module.def(
      "endpoint",
      [=](const ActorHandle& service, std::optional<double> timeout) {
        return as_tuple(Service(service).endpoint(duration_of(timeout)));
      },
      nb::arg("service"), nb::arg("timeout").none(), MayWait());
  module.def(
      "resolve",
      [=](const std::string& name, std::optional<double> timeout) {
        return as_tuple(resolve(name, duration_of(timeout)));
      },
      nb::arg("name"), nb::arg("timeout").none(), MayWait());
  module.def("service_ready",
             [](const ActorHandle& service) { return Future{Service(service).ready().future()}; });
  module.def("service_finished", [](const ActorHandle& service) {
    return Future{Service(service).finished().future()};
  });
}

}  // namespace

void bind_cluster(nb::module_& module) {
  bind_session(module);
  bind_nodes(module);
  bind_reservations(module);
  bind_services(module);
}

}  // namespace rlrun::python

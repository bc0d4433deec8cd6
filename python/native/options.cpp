// Binds the settings structs field by field. rlrun/_options.py fills them from keyword arguments.
#include <rlrun/rlrun.hpp>

#include "actors/api/python.hpp"
#include "python/native/values.hpp"

namespace rlrun::python {
namespace {

/// Binds a duration as seconds, where None means no limit.
template <class Spec>
void bind_seconds(nb::class_<Spec>& type, const char* name, Duration Spec::* field) {
  type.def_prop_rw(
      name, [field](const Spec& spec) { return in_seconds(spec.*field); },
      [field](Spec& spec, std::optional<double> seconds) { spec.*field = duration_of(seconds); },
      nb::for_setter(nb::arg("seconds").none()));
}

/// Binds the options that actors and tasks share.
template <class Spec>
nb::class_<Spec> bind_shared_options(nb::module_& module, const char* name) {
  nb::class_<Spec> type(module, name);
  type.def(nb::init<>())
      .def_rw("name", &Spec::name)
      .def_rw("resources", &Spec::resources)
      .def_rw("on", &Spec::on)
      .def_rw("env", &Spec::env);
  bind_seconds(type, "call_limit", &Spec::call_limit);
  return type;
}

void bind_placement(nb::module_& module) {
  using Amounts = std::map<std::string, double>;
  nb::class_<Resources>(module, "Resources")
      .def(nb::init<>())
      .def_rw("cpus", &Resources::cpus)
      .def_rw("gpus", &Resources::gpus)
      .def_rw("memory", &Resources::memory)
      .def_prop_rw(
          "custom", [](const Resources& resources) { return Amounts(resources.custom); },
          [](Resources& resources, Amounts amounts) { resources.custom = std::move(amounts); });
  nb::class_<Where>(module, "Where")
      .def_static("node",
                  [](std::uint64_t id, const std::string& hostname) {
                    return Where(Node{hostname, {}, {}, id});
                  })
      .def_static("labels", [](Labels labels) { return Where(std::move(labels)); })
      .def_static("bundle", [](const Future& token, std::uint64_t id, int index) {
        return Where(Bundle{{token.shared, id}, index});
      });
}

void bind_service(nb::module_& module) {
  nb::class_<Health> health(module, "Health");
  health.def(nb::init<>())
      .def_rw("http", &Health::http)
      .def_rw("misses", &Health::misses)
      .def_rw("key", &Health::key)
      .def_rw("first_rank_only", &Health::first_rank_only);
  bind_seconds(health, "ready_within", &Health::ready_within);
  bind_seconds(health, "every", &Health::every);
  nb::class_<Program> program(module, "Program");
  program.def(nb::init<>())
      .def_rw("command", &Program::command)
      .def_rw("health", &Program::health)
      .def_rw("release_port", &Program::release_port)
      .def_rw("permanent", &Program::permanent);
  bind_seconds(program, "stop_grace", &Program::stop_grace);
}

}  // namespace

void bind_options(nb::module_& module) {
  bind_placement(module);
  bind_service(module);
  bind_shared_options<TaskOptions>(module, "TaskOptions").def_rw("retries", &TaskOptions::retries);
  bind_shared_options<Options>(module, "Options")
      .def_prop_rw(
          "supervisor",
          [](const Options& options) { return options.supervisor.value_or(Supervisor{}).id; },
          [](Options& options, std::uint64_t id) { options.supervisor = {id}; })
      .def_rw("retry", &Options::retry)
      .def_rw("snapshot", &Options::snapshot)
      .def_rw("detached", &Options::detached)
      .def_rw("concurrency", &Options::concurrency)
      .def_rw("collective", &Options::collective)
      .def_rw("max_open_calls", &Options::max_open_calls);

  using Words = std::vector<std::string>;
  module.def("python_command", [](const std::string& interpreter, const std::string& package_folder,
                                  const std::string& version, const std::string& main,
                                  const Words& path_before, const Words& path_after) {
    return detail::PythonSetting{interpreter, package_folder, version,
                                 main,        path_before,    path_after}
        .command();
  });
}

}  // namespace rlrun::python

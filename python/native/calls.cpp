// Binds actors, groups and tasks.
#include <rlrun/rlrun.hpp>

#include "actors/api/python.hpp"
#include "actors/api/spawn.hpp"
#include "python/native/methods.hpp"
#include "python/native/values.hpp"

namespace rlrun::python {
namespace {

using detail::ActorHandle;
using detail::GroupHandle;
using Needed = std::vector<std::uint32_t>;

/// The options of a task, with the command of its workers.
struct TaskShape {
  TaskOptions options;
  std::vector<std::string> python;
};

/// Submits a call with the given arguments through `submit`, which may wait for room.
template <class Submit>
auto with_arguments(const nb::bytes& data, const Futures& refs, Needed needed, Submit submit) {
  Writer arguments = writer_of(data, refs, std::move(needed));
  const Blocking blocking;
  return submit(std::move(arguments));
}

void bind_actors(nb::module_& module) {
  nb::class_<ActorHandle>(module, "ActorHandle")
      .def(nb::init<std::uint64_t, std::string, int>())
      .def_ro("id", &ActorHandle::id)
      .def_ro("name", &ActorHandle::name)
      .def_ro("incarnation", &ActorHandle::incarnation)
      .def("call",
           [](const ActorHandle& actor, Method method, const nb::bytes& data, const Futures& refs,
              Needed needed) {
             return with_arguments(data, refs, std::move(needed), [&](Writer arguments) {
               return Future{detail::call(actor, *method.callable, std::move(arguments))};
             });
           })
      .def("methods", declared_by)
      .def("kill", detail::kill, MayWait())
      .def("pinned", detail::pin, MayWait())
      .def("restart", [](const ActorHandle& actor) { return Future{detail::restart(actor)}; });
  module.def("find", detail::find, MayWait());
  module.def(
      "spawn",
      [](const std::string& type, const Options& options, std::optional<int> group_size,
         const std::vector<std::string>& python, const nb::bytes& data, const Futures& refs,
         Needed needed) {
        detail::check_spawn(type, options, group_size);
        return with_arguments(data, refs, std::move(needed), [&](Writer arguments) {
          return detail::spawn_actors(type, options, group_size,
                                      {detail::kConstructFromPython, python}, std::move(arguments));
        });
      },
      nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), nb::arg(), nb::arg(), nb::arg());
}

void bind_groups(nb::module_& module) {
  nb::class_<GroupHandle>(module, "GroupHandle")
      .def(nb::init<std::uint64_t, detail::Members>())
      .def_ro("id", &GroupHandle::id)
      .def_ro("pinned", &GroupHandle::pinned)
      .def("members", nb::overload_cast<const GroupHandle&>(detail::members), MayWait())
      .def("member", detail::member, MayWait())
      .def("size", detail::size, MayWait())
      .def("resize", [](const GroupHandle& group,
                        std::size_t size) { return Future{detail::resize(group, size)}; })
      .def("call_any",
           [](const GroupHandle& group, Method method, const nb::bytes& data, const Futures& refs,
              Needed needed) {
             return with_arguments(data, refs, std::move(needed), [&](Writer arguments) {
               return Future{detail::call_any(group, *method.callable, std::move(arguments))};
             });
           })
      .def("call_all", [](const GroupHandle& group, Method method, const nb::bytes& data,
                          const Futures& refs, Needed needed) {
        return with_arguments(data, refs, std::move(needed), [&](Writer arguments) {
          Futures results;
          for (auto& result :
               detail::call_all(detail::members(group), *method.callable, std::move(arguments))) {
            results.push_back({std::move(result)});
          }
          return results;
        });
      });
  module.def("find_group", detail::find_group, MayWait());
}

}  // namespace

void bind_calls(nb::module_& module) {
  nb::class_<Method>(module, "Method").def_static("pickled", [](const std::string& name, int kind) {
    return Method{&detail::untyped_method(name, static_cast<caller::Method::Kind>(kind),
                                          wire::Methods::Encoding::PICKLED)};
  });
  bind_actors(module);
  bind_groups(module);
  nb::class_<TaskShape>(module, "TaskShape")
      .def(nb::init<TaskOptions, std::vector<std::string>>())
      .def("call", [](const TaskShape& shape, Method function, const nb::bytes& data,
                      const Futures& refs, Needed needed) {
        return with_arguments(data, refs, std::move(needed), [&](Writer arguments) {
          return Future{
              detail::task(shape.options, *function.callable, std::move(arguments), shape.python)};
        });
      });
}

}  // namespace rlrun::python

// The executor of a Python worker. It passes each step on to rlrun/_worker/executor.py.
#include <unistd.h>

#include "actors/api/python.hpp"
#include "actors/core/access.hpp"
#include "actors/worker/worker.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "python/native/frames.hpp"
#include "python/native/methods.hpp"
#include "python/native/open_calls.hpp"

namespace rlrun::python {
namespace {

/// A method of the actor: its name, its `caller::Method::Kind`, and its signature as text.
using MethodEntry = std::tuple<std::string, int, std::string>;

/// What the Python side of a worker can use of it.
struct Worker {
  Worker(detail::CallServer& owner, wire::StartWorker::Reader start)
      : server(owner),
        calls(owner),
        origin(owner.process.loop.network(), wire::read(start.getOrigin()), link::Target::files,
               "the driver's host"),
        has_origin(start.getOrigin().getSocket().size() > 0),
        concurrency(start.getConcurrency()),
        saves(start.getSaves()) {}

  wire::Kept<wire::Message> ask_origin(const link::RpcClient::Build& build) {
    const Blocking blocking;
    return server.process.ask(origin, build);
  }

  detail::CallServer& server;
  OpenCalls calls;
  link::RpcClient origin;
  bool has_origin;
  int concurrency;
  bool saves;
};

class PythonExecutor final : public detail::Executor {
 public:
  /// `make` returns the Python executor for a `Worker`. The GIL must be held.
  PythonExecutor(detail::CallServer& server, wire::StartWorker::Reader start, nb::handle make)
      : worker_(server, start),
        python_(make(nb::cast(&worker_, nb::rv_policy::reference))),
        frames_(python_.attr("frames")) {
    server.inbox.start_grace_while_suspended();
  }

  void construct(std::uint64_t constructor, const refs::Value& arguments) override {
    in_python([&] {
      methods_ = nb::cast<std::vector<MethodEntry>>(python_.attr("construct")(
          constructor == detail::kConstructFromCpp, *contents_of(arguments)));
    });
  }
  refs::Value save() override {
    refs::Value state;
    in_python([&] { state = nb::cast<Future>(python_.attr("save")()).shared->value(); });
    return state;
  }
  void restore(const refs::Value& state) override {
    in_python([&] { python_.attr("restore")(*contents_of(state)); });
  }
  void serve() override {
    try {
      in_python([&] { python_.attr("serve")(); });
    } catch (const std::exception& error) {
      report(error.what());
    }
    _exit(1);
  }

  void describe(wire::Methods::Builder to) const override {
    auto list = to.initMethods(methods_.size());
    for (unsigned index = 0; const auto& [name, kind, signature] : methods_) {
      auto entry = list[index++];
      entry.setName(wire::text(name));
      entry.setKind(kind);
      entry.setEncoding(wire::Methods::Encoding::PICKLED);
      entry.setSignature(wire::text(signature));
    }
  }
  void read_frames(std::function<void(const std::string&)> done) override {
    link::Network& network = worker_.server.process.loop.network();
    frames_.read([&network, done = std::move(done)](const std::string& text) {
      network.post([done, text] { done(text); });
    });
  }

 private:
  /// Runs `step` with the GIL. An `rlrun.Error` from Python already has the whole message.
  static void in_python(const Action& step) {
    const nb::gil_scoped_acquire gil;
    try {
      step();
    } catch (const nb::python_error& error) {
      const bool is_own = error.matches(nb::module_::import_("rlrun").attr("Error"));
      throw Error(is_own ? nb::str(error.value()).c_str() : error.what());
    }
  }

  Worker worker_;
  nb::object python_;
  FrameReader frames_;
  std::vector<MethodEntry> methods_;
};

nb::list list_folder(Worker& worker, const nb::bytes& folder) {
  const std::string path = string_of(folder);
  const auto answer =
      worker.ask_origin([&](wire::Builder message) { message.setListFolder(wire::text(path)); });
  nb::list entries;
  for (const auto file : answer->getFiles()) {
    entries.append(nb::make_tuple(python_bytes(wire::read(file.getPath())), file.getIsFolder(),
                                  file.getSize(), file.getModified(), file.getModifiedFraction()));
  }
  return entries;
}

nb::bytes read_file_part(Worker& worker, const nb::bytes& file, std::size_t offset) {
  const std::string path = string_of(file);
  const auto answer = worker.ask_origin([&](wire::Builder message) {
    message.initReadFile().setPath(wire::text(path));
    message.getReadFile().setOffset(offset);
  });
  return python_bytes(wire::view(answer->getFileBytes()));
}

void finish(Worker& worker, const Call& call, const nb::bytes& data, const Futures& refs) {
  const auto bytes = span_of(data);
  Blocking blocking(Blocking::Signals::deferred);
  worker.calls.finish(*call.state, value_of(bytes, refs), blocking);
}

void fail(Worker& worker, const Call& call, int kind, const nb::bytes& text,
          const nb::bytes& exception) {
  Failure failure{static_cast<Failure::Kind>(kind), string_of(text), string_of(exception)};
  Blocking blocking(Blocking::Signals::deferred);
  worker.calls.finish(*call.state, std::move(failure), blocking);
}

bool emit(Worker& worker, const Call& call, const nb::bytes& data, const Futures& refs,
          bool always_wakes) {
  const std::string item = '\1' + string_of(data);
  const Blocking blocking(Blocking::Signals::deferred);
  return worker.calls.emit(call.state, value_of(bytes_of(item), refs), always_wakes);
}

void bind_call(nb::module_& module) {
  nb::class_<Call>(module, "Call")
      .def_ro("method", &Call::method)
      .def_prop_ro("lane", [](const Call& call) { return call.state->lane; })
      .def_prop_ro("is_cancelled", [](const Call& call) { return call.state->is_cancelled.load(); })
      .def("arguments", [](const Call& call) { return contents_of(call.state->arguments); })
      .def("check_last_item", [](const Call& call) {
        const refs::FuturePtr& room = call.state->room;
        if (room && room->settled() && room->failure() != nullptr) room->failure()->raise();
      });
}

}  // namespace

void bind_executor(nb::module_& module) {
  bind_call(module);
  nb::class_<Worker>(module, "Worker")
      .def_prop_ro("title", [](const Worker& worker) { return worker.server.title; })
      .def_prop_ro("runs_tasks",
                   [](const Worker& worker) { return worker.server.process.role.depth > 0; })
      .def_ro("concurrency", &Worker::concurrency)
      .def_ro("saves", &Worker::saves)
      .def_ro("has_origin", &Worker::has_origin)
      .def("list_folder", list_folder)
      .def("read_file_part", read_file_part)
      .def(
          "next",
          [](Worker& worker, std::optional<double> timeout, int watched_fd) {
            return worker.calls.next(timeout, watched_fd);
          },
          nb::arg("timeout").none(), nb::arg("watched_fd"))
      .def("was_readable", [](const Worker& worker) { return worker.calls.was_readable(); })
      .def("declaration", [](const Worker& worker,
                             int method) { return declared(worker.calls.declaration(method)); })
      .def("resume",
           [](Worker& worker, const Call& call) { return worker.calls.resume(*call.state); })
      .def("suspend", [](Worker& worker, const Call& call) { worker.calls.suspend(call.state); })
      .def("emit", emit)
      .def("finish", finish)
      .def("fail", fail);
  module.def("declared",
             [](const nb::bytes& declaration) { return declared(string_of(declaration)); });
  module.def("run_worker", [](nb::handle make) {
    const nb::gil_scoped_release released;
    detail::run_if_worker([&](detail::CallServer& server, wire::StartWorker::Reader start) {
      const nb::gil_scoped_acquire gil;
      return std::make_unique<PythonExecutor>(server, start, make);
    });
  });
}

}  // namespace rlrun::python

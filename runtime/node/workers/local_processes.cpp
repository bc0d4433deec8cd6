#include "runtime/node/workers/local_processes.hpp"

#include <rlrun/errors.hpp>

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <csignal>
#include <set>

#include "base/os/files.hpp"
#include "base/process/process_status.hpp"
#include "base/text.hpp"
#include "runtime/node/workers/numa_binding.hpp"
#include "runtime/node/workers/worker_environment.hpp"
#include "runtime/wire/unsent_answers.hpp"
#include "runtime/wire/worker_files.hpp"

namespace rlrun::node {
namespace {

/// Enough 64 KiB reads to drain a pipe of the maximum size, 1 MiB.
constexpr int kMaxReadsAtOnce = 16;

std::uint64_t oom_kills() {
  try {
    return OomWatch::count_in(read_file("/proc/vmstat"));
  } catch (const Error&) {
    return 0;  // Without /proc/vmstat, OOM kills are reported as plain SIGKILLs.
  }
}

std::vector<CallId> read_running_calls(const Fd& file) {
  // The set drops duplicates: several threads may work for the same call.
  std::set<CallId> calls;
  std::array<CallId, 512> slots;
  for (ssize_t at = sizeof(wire::UnsentAnswers), size = 0;
       (size = pread(file.get(), slots.data(), sizeof slots, at)) > 0; at += size) {
    for (const CallId& call : std::span(slots).first(size / sizeof(CallId))) {
      if (call.request != 0) calls.insert(call);
    }
  }
  return {calls.begin(), calls.end()};
}

std::string read_unsent_answers(const Fd& file) {
  wire::UnsentAnswers log;
  return pread(file.get(), &log, sizeof log, 0) == sizeof log ? log.contents() : "";
}

Fd write_spec(wire::WorkerSpec::Reader spec) {
  capnp::MallocMessageBuilder message;
  message.setRoot(spec);
  const auto words = capnp::messageToFlatArray(message);
  return make_memory_file("rlrun-worker-spec", wire::view(words.asBytes()));
}

std::vector<placement::Gpu> own_gpus(wire::StartWorker::Reader start,
                                     std::vector<placement::Gpu> gpus) {
  const std::vector<std::string> own = wire::read(start.getGpuIds());
  std::erase_if(
      gpus, [&](const placement::Gpu& gpu) { return std::ranges::find(own, gpu.id) == own.end(); });
  return gpus;
}

bool is_far_from_driver(wire::WorkerSpec::Reader spec, const LocalProcesses::Site& site) {
  return wire::read(spec.getStart().getOrigin().getMachine()) != site.daemon.machine;
}

/// Makes `command` start a Python worker. Away from the driver's host, RLRUN_MODULE_CACHE tells it
/// where to keep its copies of the driver's modules.
void run_python(Command& command, wire::WorkerSpec::Reader spec, const LocalProcesses::Site& site) {
  command.arguments = wire::read(spec.getStart().getPython());
  std::string& interpreter = command.arguments.at(0);
  if (interpreter.empty()) interpreter = default_python(command.environment);
  command.executable = interpreter;
  if (!is_far_from_driver(spec, site)) return;
  command.environment["RLRUN_MODULE_CACHE"] = copies_folder();
  static std::once_flag evicted;
  std::call_once(evicted, [] {
    try {
      make_room_for_copies();
    } catch (const std::exception&) {
      return;  // A worker that needs the cache reports what is wrong with it.
    }
  });
}

}  // namespace

LocalProcesses::LocalProcesses(service::Server& server, link::Io& io, Libraries& libraries,
                               Site site)
    : server_(server),
      io_(io),
      libraries_(libraries),
      site_(std::move(site)),
      executables_(io, site_.daemon),
      oom_watch_(oom_kills()) {}

std::optional<Observation> LocalProcesses::observe(ActorId actor) const {
  const auto found = processes_.find(actor);
  if (found == processes_.end() || !shims_.has_lease()) return std::nullopt;
  const Process& process = *found->second;
  const auto status = process.tree ? status_of_process(process.tree->worker()) : std::nullopt;
  if (!status) return std::nullopt;
  return Observation{status->is_stopped(), read_running_calls(process.running_calls)};
}

void LocalProcesses::set_lease(const LeaseTerm& term) {
  shims_.set_lease(term);
  io_.post([this] { oom_watch_.sample(io_.now(), oom_kills()); });
}

void LocalProcesses::start(wire::Kept<wire::WorkerSpec> spec, Listener& listener) {
  const ActorId actor{spec->getStart().getActor()};
  const std::weak_ptr weak = processes_[actor] =
      std::make_shared<Process>(Process{actor, listener});
  const auto on_libraries = [this, weak, spec](const std::variant<std::string, Failure>& copies) {
    io_.post([this, weak, spec, copies] { obtain_executable(weak, spec, copies); });
  };
  const bool needs_copies = is_far_from_driver(*spec, site_) && !spec->getStart().hasPython();
  needs_copies ? libraries_.obtain(spec, on_libraries) : on_libraries("");
}

void LocalProcesses::forget_drivers(const HasEnded& has_ended) {
  executables_.forget(has_ended);
  libraries_.forget(has_ended);
}

void LocalProcesses::obtain_executable(const std::weak_ptr<Process>& weak,
                                       const wire::Kept<wire::WorkerSpec>& spec,
                                       const std::variant<std::string, Failure>& copies) {
  const auto on_executable =
      [this, weak, spec, copies](const std::variant<Executables::Executable, Failure>& outcome) {
        const ProcessPtr process = weak.lock();
        if (!process) return;
        try {
          if (const auto* failure = std::get_if<Failure>(&outcome)) failure->raise();
          launch(process, *spec, std::get<Executables::Executable>(outcome),
                 std::get<std::string>(copies));
        } catch (const Error& error) {
          finish(process->actor, std::string("could not start: ") + error.what());
        }
      };
  if (weak.expired()) return;
  if (const auto* failure = std::get_if<Failure>(&copies)) return on_executable(*failure);
  if (spec->getStart().hasPython()) return on_executable(Executables::Executable{});
  executables_.obtain(DriverId{spec->getStart().getDriver()}, spec->getStart().getProgram(),
                      is_far_from_driver(*spec, site_), on_executable);
}

void LocalProcesses::launch(const ProcessPtr& process, wire::WorkerSpec::Reader spec,
                            const Executables::Executable& executable, const std::string& copies) {
  const auto program = spec.getStart().getProgram();
  Command command{
      .arguments = wire::read(program.getArguments()),
      .executable = executable.path,
      .environment = worker_environment(spec.getStart(), current_environment(), site_.interface)};
  command.environment["RLRUN_WORKER"] = std::to_string(wire::kSpecFd);
  if (spec.getStart().hasPython()) run_python(command, spec, site_);
  if (executable.is_copy || !copies.empty()) {
    std::vector<std::string> folders{copies, command.environment["LD_LIBRARY_PATH"],
                                     wire::read(program.getLibraryPath())};
    std::erase(folders, "");
    command.environment["LD_LIBRARY_PATH"] = fmt::format("{}", fmt::join(folders, ":"));
  }
  if (access(program.getFolder().cStr(), X_OK) == 0) {
    command.folder = wire::read(program.getFolder());
  }

  std::uint16_t port = 0;
  if (spec.getStart().getCollective() &&
      !wire::read(spec.getStart().getEnvironment()).contains("MASTER_PORT")) {
    process->port = link::reserve_port(site_.daemon.host);
    port = link::port_of(process->port);
    command.environment["MASTER_PORT"] = std::to_string(port);
  }

  const Fd nothing = open_nothing();
  const Fd spec_file = write_spec(spec);
  process->running_calls = make_memory_file("rlrun-calls");
  const int slots = spec.getStart().getConcurrency() + wire::kBlockingWorkSlots;
  check(ftruncate(process->running_calls.get(),
                  off_t{sizeof(wire::UnsentAnswers)} + slots * off_t{sizeof(CallId)}),
        "cannot make the list of running calls");
  std::array pipes{make_pipe(), make_pipe()};
  command.descriptors = {{STDIN_FILENO, nothing.get()},
                         {STDOUT_FILENO, pipes[0].write.get()},
                         {STDERR_FILENO, pipes[1].write.get()},
                         {wire::kSpecFd, spec_file.get()},
                         {wire::kRunningCallsFd, process->running_calls.get()}};
  const Tree& tree = [&]() -> const Tree& {
    const NumaBinding binding(own_gpus(spec.getStart(), site_.gpus), spec.getStart().getCpus());
    return process->tree.emplace(shims_, std::move(command), spec.getStart().hasService());
  }();

  for (const Stream stream : {Stream::out, Stream::err}) {
    Fd& pipe = pipes.at(raw(stream)).read;
    fcntl(pipe.get(), F_SETFL, O_NONBLOCK);
    process->output.at(raw(stream)).pipe = std::move(pipe);
    watch_output(process, stream);
  }
  server_.when_readable(tree.fd(), io_, [this, weak = std::weak_ptr(process)] {
    const ProcessPtr ended = weak.lock();
    if (ended && ended->tree) finish(ended->actor, explain(*ended, ended->tree->wait()));
  });
  process->listener.on_started(process->actor, tree.worker(), port);
}

void LocalProcesses::watch_output(const ProcessPtr& process, Stream stream) {
  Output& output = process->output.at(raw(stream));
  if (!output.pipe || process->held || std::exchange(output.watched, true)) return;
  server_.when_readable(output.pipe.get(), io_, [this, weak = std::weak_ptr(process), stream] {
    const ProcessPtr writer = weak.lock();
    if (!writer) return;
    writer->output.at(raw(stream)).watched = false;
    read_output(*writer, stream);
    watch_output(writer, stream);
  });
}

bool LocalProcesses::read_output(Process& process, Stream stream) {
  Fd& pipe = process.output.at(raw(stream)).pipe;
  std::array<char, std::size_t{64} << 10U> buffer;
  const ssize_t count = read(pipe.get(), buffer.data(), buffer.size());
  if (count == 0) pipe.reset();
  if (count <= 0) return false;
  process.listener.on_output(process.actor, stream,
                             {buffer.data(), static_cast<std::size_t>(count)});
  return true;
}

void LocalProcesses::hold_output(ActorId actor, bool held) {
  const auto found = processes_.find(actor);
  if (found == processes_.end()) return;
  found->second->held = held;
  for (const Stream stream : {Stream::out, Stream::err}) watch_output(found->second, stream);
}

void LocalProcesses::kill(ActorId actor) {
  const auto found = processes_.find(actor);
  if (found == processes_.end()) return;
  found->second->killed = true;
  if (auto& tree = found->second->tree) return tree->kill();
  Listener& listener = found->second->listener;
  processes_.erase(found);
  io_.post([&listener, actor] { listener.on_exit(actor, "was stopped before it started", {}); });
}

void LocalProcesses::ask_to_end(ActorId actor) {
  const auto found = processes_.find(actor);
  found != processes_.end() && found->second->tree ? found->second->tree->ask_to_end()
                                                   : kill(actor);
}

void LocalProcesses::drain_output(ActorId actor) {
  const auto found = processes_.find(actor);
  if (found == processes_.end()) return;
  Process& process = *found->second;
  for (int reads = 0; reads < kMaxReadsAtOnce && !process.held && read_output(process, Stream::err);
       ++reads) {
  }
}

std::string LocalProcesses::explain(const Process& process, const Tree::End& end) {
  if (end.fenced) return "was killed because its node's lease had run out";
  if (end.status.signal == SIGKILL && !process.killed && oom_watch_.claim(oom_kills())) {
    return "ran out of memory, and the kernel killed it";
  }
  return end.status.describe();
}

void LocalProcesses::finish(ActorId actor, const std::string& how) {
  const ProcessPtr process = std::move(processes_.extract(actor).mapped());
  for (const Stream stream : {Stream::out, Stream::err}) {
    for (int reads = 0; reads < kMaxReadsAtOnce && read_output(*process, stream); ++reads) {
    }
  }
  process->listener.on_exit(
      actor, how,
      {read_running_calls(process->running_calls), read_unsent_answers(process->running_calls)});
}

}  // namespace rlrun::node

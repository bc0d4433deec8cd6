#include "runtime/node/local_processes.hpp"

#include <rlrun/errors.hpp>

#include <fcntl.h>
#include <unistd.h>

#include <csignal>

#include "base/text.hpp"
#include "runtime/node/binding.hpp"
#include "runtime/node/worker_environment.hpp"

namespace rlrun::node {
namespace {

constexpr int kBriefFd = 3;
/// A worker's own children may outlive it and go on writing.
constexpr int kMaxReadsAfterExit = 32;

Fd write_brief(wire::WorkerBrief::Reader brief) {
  capnp::MallocMessageBuilder message;
  message.setRoot(brief);
  const auto words = capnp::messageToFlatArray(message);
  return make_memory_file("rlrun-brief", wire::view(words.asBytes()));
}

Child spawn_near_its_gpus(const Command& command, wire::StartWorker::Reader start,
                          std::vector<placement::Gpu> gpus) {
  const std::vector<std::string> own = wire::read(start.getGpuIds());
  std::erase_if(
      gpus, [&](const placement::Gpu& gpu) { return std::ranges::find(own, gpu.id) == own.end(); });
  const Binding binding(gpus, start.getCpus());
  return Child::spawn(command);
}

}  // namespace

void LocalProcesses::start(wire::Kept<wire::WorkerBrief> brief, Listener& listener) {
  const ActorId actor{brief->getStart().getActor()};
  const std::weak_ptr weak = processes_[actor] =
      std::make_shared<Process>(Process{actor, listener});
  const auto on_executable =
      [this, weak, brief](const std::variant<Executables::Executable, Failure>& outcome) {
        const ProcessPtr process = weak.lock();
        if (!process) return;
        try {
          if (const auto* failure = std::get_if<Failure>(&outcome)) failure->raise();
          launch(process, *brief, std::get<Executables::Executable>(outcome));
        } catch (const Error& error) {
          finish(process->actor, std::string("could not start: ") + error.what());
        }
      };
  io_.post([this, brief, on_executable] {
    executables_.obtain(DriverId{brief->getStart().getDriver()}, brief->getStart().getProgram(),
                        on_executable);
  });
}

void LocalProcesses::launch(const ProcessPtr& process, wire::WorkerBrief::Reader brief,
                            const Executables::Executable& executable) {
  const auto program = brief.getStart().getProgram();
  Command command{
      .arguments = wire::read(program.getArguments()),
      .executable = executable.path,
      .environment = worker_environment(brief.getStart(), current_environment(), site_.interface),
      .own_session = true};
  command.environment["RLRUN_WORKER"] = std::to_string(kBriefFd);
  if (executable.is_copy) {
    command.environment["LD_LIBRARY_PATH"] = wire::read(program.getLibraryPath());
  }
  if (access(program.getFolder().cStr(), X_OK) == 0) {
    command.folder = wire::read(program.getFolder());
  }

  std::uint16_t port = 0;
  if (brief.getStart().getCollective() &&
      !wire::read(brief.getStart().getEnvironment()).contains("MASTER_PORT")) {
    process->port = link::reserve_port(site_.daemon.host);
    port = link::port_of(process->port);
    command.environment["MASTER_PORT"] = std::to_string(port);
  }

  const Fd nothing(check(open("/dev/null", O_RDONLY | O_CLOEXEC), "cannot open /dev/null"));
  const Fd brief_file = write_brief(brief);
  std::array pipes{make_pipe(), make_pipe()};
  command.descriptors = {{STDIN_FILENO, nothing.get()},
                         {STDOUT_FILENO, pipes[0].write.get()},
                         {STDERR_FILENO, pipes[1].write.get()},
                         {kBriefFd, brief_file.get()}};
  const Child& child =
      process->child.emplace(spawn_near_its_gpus(command, brief.getStart(), site_.gpus));

  for (const Stream stream : {Stream::out, Stream::err}) {
    Fd& pipe = pipes.at(raw(stream)).read;
    fcntl(pipe.get(), F_SETFL, O_NONBLOCK);
    process->output.at(raw(stream)).pipe = std::move(pipe);
    watch_output(process, stream);
  }
  server_.when_readable(child.pidfd(), io_, [this, weak = std::weak_ptr(process)] {
    const ProcessPtr ended = weak.lock();
    if (ended && ended->child) finish(ended->actor, ended->child->wait().describe());
  });
  process->listener.on_started(process->actor, child.pid(), port);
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
  if (const auto& child = found->second->child) return child->signal(SIGKILL);
  Listener& listener = found->second->listener;
  processes_.erase(found);
  io_.post([&listener, actor] { listener.on_exit(actor, "was stopped before it started"); });
}

void LocalProcesses::finish(ActorId actor, const std::string& how) {
  const ProcessPtr process = std::move(processes_.extract(actor).mapped());
  for (const Stream stream : {Stream::out, Stream::err}) {
    for (int reads = 0; reads < kMaxReadsAfterExit && read_output(*process, stream); ++reads) {
    }
  }
  process->listener.on_exit(actor, how);
}

}  // namespace rlrun::node

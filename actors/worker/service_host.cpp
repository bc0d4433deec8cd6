#include "actors/worker/service_host.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/http/http.hpp"
#include "base/process/process_tree.hpp"
#include "runtime/link/hosts.hpp"
#include "runtime/link/sockets.hpp"
#include "runtime/wire/worker_files.hpp"

namespace rlrun::detail {
namespace {

constexpr std::chrono::milliseconds kFirstProbePause{10};
constexpr std::chrono::milliseconds kLongestProbePause{500};

/// An eventfd that becomes readable once the daemon has asked this worker to end.
int end_request = -1;

void catch_end_request() {
  end_request = check(eventfd(0, EFD_CLOEXEC), "cannot make an eventfd");
  struct sigaction action{};
  action.sa_handler = [](int) { eventfd_write(end_request, 1); };
  action.sa_flags = SA_RESTART;
  sigaction(wire::kEndSignal, &action, nullptr);
}

std::string with_variables(std::string word, const Environment& environment) {
  constexpr std::array kNames{"RLRUN_HOST",       "RLRUN_BIND",  "RLRUN_PORT", "RLRUN_INCARNATION",
                              "RLRUN_SCRATCH",    "RANK",        "LOCAL_RANK", "WORLD_SIZE",
                              "LOCAL_WORLD_SIZE", "MASTER_ADDR", "MASTER_PORT"};
  for (std::size_t at = 0; (at = word.find("${", at)) != std::string::npos;) {
    const std::size_t end = word.find('}', at);
    const std::string name = end == std::string::npos ? "" : word.substr(at + 2, end - at - 2);
    if (std::ranges::find(kNames, name) == kNames.end() || !environment.contains(name)) {
      at += 2;
      continue;
    }
    word.replace(at, end + 1 - at, environment.at(name));
    at += environment.at(name).size();
  }
  return word;
}

/// A cloud translates a public address outside the VM, to that of the interface that leads there.
std::string address_to_bind(const std::string& host) {
  return link::is_own(host) ? host : link::source_address_for(host).value_or(host);
}

[[noreturn]] void end_like(ExitStatus status) {
  if (status.signal != 0) {
    // Disable core dumps for this worker. Its core file would overwrite that of the child process,
    // which ran the service's command and is the one that crashed.
    prctl(PR_SET_DUMPABLE, 0);
    std::signal(status.signal, SIG_DFL);
    raise(status.signal);
  }
  _exit(status.as_code());
}

}  // namespace

ServiceHost::ServiceHost(wire::Service::Reader service, const std::string& host, int incarnation)
    : service_(wire::keep(service)),
      port_(link::reserve_port(host)),
      endpoint_{.host = host, .port = link::port_of(port_)},
      bound_(address_to_bind(host)),
      program_(start(incarnation)) {}

Child ServiceHost::start(int incarnation) {
  Command command;
  command.environment["RLRUN_HOST"] = endpoint_.host;
  command.environment["RLRUN_BIND"] = bound_;
  command.environment["RLRUN_PORT"] = std::to_string(endpoint_.port);
  command.environment["RLRUN_INCARNATION"] = std::to_string(incarnation);
  for (const std::string& word : wire::read(service_->getCommand())) {
    command.arguments.push_back(with_variables(word, command.environment));
  }
  if (service_->getReleasePort()) port_.reset();
  catch_end_request();
  return Child::spawn(command);
}

std::optional<std::string> ServiceHost::probe(Duration limit) const {
  const std::string url = http::url_of(bound_, endpoint_.port) + wire::read(service_->getProbe());
  try {
    const http::Response response = http::ask(
        {url, "", limit,
         [this] { return wait_readable(end_request, {}) || wait_readable(program_.pidfd(), {}); },
         wire::read(service_->getProbeKey())});
    if (response.is_success()) return std::nullopt;
    return fmt::format("{} {}", url, response.describe());
  } catch (const Error& error) {
    return error.what();
  }
}

bool ServiceHost::runs_after(Duration pause) {
  std::array<pollfd, 2> watched{{{end_request, POLLIN, 0}, {program_.pidfd(), POLLIN, 0}}};
  const auto limit = std::chrono::ceil<std::chrono::milliseconds>(
      std::min<Duration>(pause, std::chrono::hours(24)));
  TEMP_FAILURE_RETRY(poll(watched.data(), watched.size(), static_cast<int>(limit.count())));
  if (wait_readable(end_request, {})) idle();
  const auto status = program_.wait_for({});
  if (status && status->as_code() != 0) end_like(*status);
  if (status && service_->getPermanent()) throw Error(status->describe());
  return !status;
}

bool ServiceHost::await_ready() {
  if (service_->getProbe().size() == 0) return true;
  const Duration limit{service_->getReadyWithin()};
  const TimePoint deadline = deadline_after(limit);
  for (Duration pause = kFirstProbePause;;
       pause = std::min<Duration>(pause * 3 / 2, kLongestProbePause)) {
    const auto fault = probe(std::min(limit, Duration{service_->getEvery()}));
    if (!fault) return true;
    if (!runs_after(pause)) return false;
    if (steady_now() >= deadline) {
      throw Error(fmt::format("was not ready within {:g} s: {}", in_seconds(limit), *fault));
    }
  }
}

void ServiceHost::watch() {
  const bool probes = service_->getProbe().size() > 0;
  const Duration every{service_->getEvery()};
  std::optional<std::string> fault;
  for (int missed = 0; runs_after(missed == service_->getMisses() ? Duration{}
                                  : probes                        ? every
                                                                  : forever);) {
    if (missed == service_->getMisses()) {
      throw Error(fmt::format("missed {} probes in a row: {}", missed, *fault));
    }
    if (probes) fault = probe(every);
    missed = fault ? missed + 1 : 0;
  }
}

void ServiceHost::end_program() const {
  // Signal the process tree under this worker's parent, `rlrun-shim`. The shim is a subreaper, so
  // that tree includes any orphaned processes that the service's command started.
  const ProcessTree tree(getppid(), {getppid(), getpid()});
  tree.signal(SIGTERM);
  tree.signal(SIGCONT);
  tree.wait(Duration{service_->getStopGrace()});
}

void ServiceHost::idle() const {
  wait_readable(end_request, forever);
  end_program();
  _exit(0);
}

}  // namespace rlrun::detail

#include <rlrun/session.hpp>

#include <unistd.h>

#include <cstdlib>

#include "actors/driver/driver.hpp"
#include "actors/driver/stop_request.hpp"
#include "actors/worker/cpp_executor.hpp"
#include "actors/worker/worker.hpp"
#include "base/log.hpp"
#include "base/process/signals.hpp"
#include "base/process/stop_notice.hpp"
#include "runtime/discovery/find.hpp"
#include "runtime/discovery/worker_spec.hpp"

namespace rlrun {
namespace detail {

namespace {

std::atomic<bool> has_heard_notice = false;

/// Returns whether this driver is part of the command that the user launched with `rlrun`. Returns
/// false for a driver that a service started, whose exit status goes to the service's supervisor
/// instead of the launcher.
bool is_part_of_program() { return !variable(discovery::kSpecVariable); }

}  // namespace

Driver::Driver(Spec spec) {
  auto cluster = spec.cluster ? spec.cluster : variable("RLRUN_CLUSTER");
  if (!cluster) cluster = local_cluster_.emplace().name();
  Process& process = Process::open(discovery::find_cluster(cluster), Process::Purpose::drive);
  program_ = std::make_shared<WorkerImage>(std::move(spec.arguments), *cluster);
  if (spec.python.empty()) {
    process.before_first_worker([&process, program = program_] { program->publish(process); });
  } else {
    process.python = std::move(spec.python);
    program_->register_with_head(process);
  }
  console_.emplace(process);
  if (const auto folder = variable("RLRUN_LOG_DIR")) console_->log_to(*folder);
}

Session Driver::open(Spec spec) {
  if (is_part_of_program() && StopNotice::inherited().has(StopNotice::Flag::stopped)) {
    report("an earlier command has stopped for a requeue, so this one runs in the next attempt");
    std::exit(kStoppedForRequeue);  // NOLINT(concurrency-mt-unsafe): there is no other thread yet
  }
  return Session(std::make_unique<Driver>(std::move(spec)));
}

int Driver::exit_status() {
  if (!has_heard_notice || !is_part_of_program()) return 0;
  StopNotice::inherited().raise(StopNotice::Flag::stopped);
  return kStoppedForRequeue;
}

}  // namespace detail

Session::Session(std::unique_ptr<detail::Driver> driver) : driver_(std::move(driver)) {}
Session::Session(Session&&) noexcept = default;

Session::~Session() {
  // In a forked child, leak the driver instead of destroying it: the child has none of the driver's
  // threads, and must not end the parent's actors.
  if (driver_ && detail::Process::get().loop.is_forked_copy()) std::ignore = driver_.release();
}

void Session::on_event(std::function<void(const Event&)> listener) const {
  driver_->console().on_event(std::move(listener));
}

void Session::log_to(const std::filesystem::path& folder) const {
  driver_->console().log_to(folder);
}

void Session::log(const std::string& text) const { driver_->console().log_own(text); }

void Session::show_run(const std::filesystem::path& folder) const {
  if (const auto fetched = variable("RLRUN_FETCHED_FOLDER")) {
    const auto path = std::filesystem::relative(folder, *fetched);
    if (!path.empty() && *path.begin() == "..") {
      throw Error(
          "with --remote-head, only the working folder is fetched before the VMs are deleted, so "
          "output_dir must be in it, and " +
          folder.string() + " is not");
    }
  }
  detail::Process& process = detail::Process::get();
  process.ask(process.control, [&](wire::Builder message) {
    message.setRunFolder(wire::text(std::filesystem::absolute(folder)));
  });
}

void Session::bring_library(const std::filesystem::path& library) const {
  driver_->program().bring_library(detail::Process::get(), library);
}

bool Session::stop_requested() const {
  const StopNotice& notice = StopNotice::inherited();
  notice.raise(StopNotice::Flag::listening);
  const int signal = job_signal();
  // The launcher asks drivers to stop by setting a shared flag. Treat Slurm's SIGUSR1 as a stop
  // request too, since the signal may reach this process before the launcher has set the flag.
  if (signal == SIGUSR1 || notice.has(StopNotice::Flag::posted)) {
    notice.raise(StopNotice::Flag::heard);
    detail::has_heard_notice = notice.has(StopNotice::Flag::heard);
  }
  return signal != 0 || detail::has_heard_notice;
}

Ref<void> Session::stopping() const { return Ref<void>(detail::await_stop_request()); }

Session init(int argc, char** argv) {
  if (detail::Process::has_started()) throw Error("rlrun::init was called twice in this process");
  detail::run_if_worker([](detail::CallServer& server, wire::StartWorker::Reader /*start*/) {
    return std::make_unique<detail::CppExecutor>(server);
  });
  return detail::Driver::open({.arguments = {argv, argv + argc}});
}

void redact(const std::string& secret) { add_secret(secret); }

int run_main(int argc, char** argv, const std::function<void(const Session&)>& driver) {
  try {
    driver(init(argc, argv));
    return detail::Driver::exit_status();
  } catch (const std::exception& error) {
    report(error.what());
    return 1;
  }
}

}  // namespace rlrun

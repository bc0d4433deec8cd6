#include "runtime/node/workers/shims.hpp"

#include <rlrun/errors.hpp>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/socket.h>

#include <array>
#include <csignal>

#include "runtime/wire/worker_files.hpp"

// Embed the executable of the shim, the small parent process of each worker, in this program, so
// that `rlrun` stays a single file.
asm(".pushsection .rodata\n"
    "rlrun_shim_begin: .incbin \"" RLRUN_SHIM
    "\"\n"
    "rlrun_shim_end:\n"
    ".popsection");
// NOLINTNEXTLINE(modernize-avoid-c-arrays): their length is known only to the assembler
extern "C" [[gnu::visibility("hidden")]] const char rlrun_shim_begin[], rlrun_shim_end[];

namespace rlrun::node {

using objectstore::Mapping;
using Kind = shim::Notice::Kind;

Shims::Shims()
    : program_(make_memory_program("rlrun-shim", {rlrun_shim_begin, rlrun_shim_end})),
      lease_file_(make_memory_file("rlrun-lease", std::string(sizeof(shim::Lease), '\0'))),
      lease_(lease_file_.get(), sizeof(shim::Lease), Mapping::Access::write) {
  adopt_orphans();
  shared().guard = getppid();
}

void Shims::set_lease(const LeaseTerm& term) {
  shared().limit = ticks_of(term.limit);
  shared().end = ticks_of(term.end);
  shared().start = ticks_of(term.start);
}

bool Shims::has_lease() const { return ticks_of(monotonic_now()) < shared().end; }

Tree::Tree(Shims& shims, Command worker, bool with_scratch)
    : shims_(shims),
      scratch_(with_scratch ? std::make_unique<TemporaryFolder>("scratch") : nullptr),
      shim_(start(worker)) {
  const auto notice = receive();
  if (!notice) throw Error("its shim " + shim_.wait().describe());
  if (notice->kind != Kind::started) {
    throw Error(describe_failed_start(fmt::format("cannot run '{}'", worker.arguments.at(0)),
                                      notice->number));
  }
  worker_ = notice->number;
  shims_.living_.insert(shim_.pid());
}

Child Tree::start(Command worker) {
  Fd theirs;
  std::tie(socket_, theirs) = make_socket_pair(SOCK_SEQPACKET);
  const std::string scratch = scratch_ ? scratch_->path() : "";
  worker.arguments.insert(worker.arguments.begin(), {"rlrun-shim", scratch, worker.executable});
  if (scratch_) worker.environment["RLRUN_SCRATCH"] = scratch;
  worker.executable = shims_.program_.path();
  worker.descriptors[shim::kDaemonFd] = theirs.get();
  worker.descriptors[shim::kLeaseFd] = shims_.lease_file_.get();
  worker.own_session = true;
  return Child::spawn(worker);
}

std::optional<shim::Notice> Tree::receive() {
  shim::Notice notice{};
  if (TEMP_FAILURE_RETRY(recv(socket_.get(), &notice, sizeof notice, 0)) <= 0) return std::nullopt;
  return notice;
}

void Tree::kill() {
  shutdown(socket_.get(), SHUT_WR);
  shim_.signal(SIGCONT);
}

void Tree::ask_to_end() const { shim_.signal(wire::kEndSignal); }

Tree::End Tree::wait() {
  const ExitStatus shims_own = shim_.wait();
  shims_.living_.erase(shim_.pid());
  const auto notice = receive();
  if (!notice) {
    // The shim (the worker's parent process) did not report the worker's exit, so the shim must
    // have been killed, which kills the worker too. Kill the worker's remaining descendants, which
    // were reparented to this daemon.
    end_descendants(shims_.living_);
    scratch_.reset();
    return {shims_own};
  }
  if (notice->kind == Kind::exited) return {{.code = notice->number}};
  return {{.signal = notice->number}, notice->kind == Kind::fenced};
}

}  // namespace rlrun::node

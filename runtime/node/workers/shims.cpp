#include "runtime/node/workers/shims.hpp"

#include <rlrun/errors.hpp>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/socket.h>

#include <array>
#include <csignal>

#include "runtime/wire/worker_files.hpp"

// The warden's executable is part of ours, so that `rlrun` stays one file.
asm(".pushsection .rodata\n"
    "rlrun_warden_begin: .incbin \"" RLRUN_WARDEN
    "\"\n"
    "rlrun_warden_end:\n"
    ".popsection");
// NOLINTNEXTLINE(modernize-avoid-c-arrays): their length is known only to the assembler
extern "C" [[gnu::visibility("hidden")]] const char rlrun_warden_begin[], rlrun_warden_end[];

namespace rlrun::node {

using objectstore::Mapping;
using Kind = warden::Notice::Kind;

Wardens::Wardens()
    : program_(make_memory_program("rlrun-warden", {rlrun_warden_begin, rlrun_warden_end})),
      lease_file_(make_memory_file("rlrun-lease", std::string(sizeof(warden::Lease), '\0'))),
      lease_(lease_file_.get(), sizeof(warden::Lease), Mapping::Access::write) {
  adopt_orphans();
  shared().guard = getppid();
}

void Wardens::set_lease(const LeaseTerm& term) {
  shared().limit = ticks_of(term.limit);
  shared().end = ticks_of(term.end);
  shared().start = ticks_of(term.start);
}

bool Wardens::has_lease() const { return ticks_of(monotonic_now()) < shared().end; }

Tree::Tree(Wardens& wardens, Command worker, bool with_scratch)
    : wardens_(wardens),
      scratch_(with_scratch ? std::make_unique<TemporaryFolder>("scratch") : nullptr),
      warden_(start(worker)) {
  const auto notice = receive();
  if (!notice) throw Error("its warden " + warden_.wait().describe());
  if (notice->kind != Kind::started) {
    throw Error(describe_failed_start(fmt::format("cannot run '{}'", worker.arguments.at(0)),
                                      notice->number));
  }
  worker_ = notice->number;
  wardens_.living_.insert(warden_.pid());
}

Child Tree::start(Command worker) {
  Fd theirs;
  std::tie(socket_, theirs) = make_socket_pair(SOCK_SEQPACKET);
  const std::string scratch = scratch_ ? scratch_->path() : "";
  worker.arguments.insert(worker.arguments.begin(), {"rlrun-warden", scratch, worker.executable});
  if (scratch_) worker.environment["RLRUN_SCRATCH"] = scratch;
  worker.executable = wardens_.program_.path();
  worker.descriptors[warden::kDaemonFd] = theirs.get();
  worker.descriptors[warden::kLeaseFd] = wardens_.lease_file_.get();
  worker.own_session = true;
  return Child::spawn(worker);
}

std::optional<warden::Notice> Tree::receive() {
  warden::Notice notice{};
  if (TEMP_FAILURE_RETRY(recv(socket_.get(), &notice, sizeof notice, 0)) <= 0) return std::nullopt;
  return notice;
}

void Tree::kill() {
  shutdown(socket_.get(), SHUT_WR);
  warden_.signal(SIGCONT);
}

void Tree::ask_to_end() const { warden_.signal(wire::kEndSignal); }

Tree::End Tree::wait() {
  const ExitStatus wardens_own = warden_.wait();
  wardens_.living_.erase(warden_.pid());
  const auto notice = receive();
  if (!notice) {
    // The warden was killed, and the worker with it. The rest of the tree has come to us.
    end_descendants(wardens_.living_);
    scratch_.reset();
    return {wardens_own};
  }
  if (notice->kind == Kind::exited) return {{.code = notice->number}};
  return {{.signal = notice->number}, notice->kind == Kind::fenced};
}

}  // namespace rlrun::node

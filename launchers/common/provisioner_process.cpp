#include "launchers/common/provisioner_process.hpp"

#include "base/log.hpp"
#include "base/os/files.hpp"

namespace rlrun::launchers {

bool Fleet::goes_on_after(Duration limit) const {
  parent.wait(limit, {lifeline});
  return !wait_readable(lifeline, Duration::zero());
}

ProvisionerProcess::ProvisionerProcess(Subreaper& parent, discovery::Contact head, Body body)
    : process_(parent, "rlrun-provision", {cause_.get()},
               [this, head = std::move(head), body = std::move(body)](int lifeline) {
                 // Ignore SIGPIPE: the reader of this process's output may go away when the
                 // launcher dies, and a write must not then kill the provisioner.
                 std::signal(SIGPIPE, SIG_IGN);
                 try {
                   Subreaper own;
                   body({own, head, lifeline, is_restart_});
                   return 0;
                 } catch (const std::exception& error) {
                   wait_readable(lifeline, Duration::zero())
                       ? report(error.what())
                       : write_all(cause_.get(), error.what(), "cannot give the cause");
                   return 1;
                 }
               }) {}

ProvisionerProcess::~ProvisionerProcess() { process_.end(forever); }

std::optional<std::string> ProvisionerProcess::tend() {
  const auto status = process_.status();
  if (!status) return std::nullopt;
  if (std::string cause = read_file(cause_.path()); !cause.empty()) return cause;
  std::string cause = "the provisioner of the other nodes " + status->describe();
  is_restart_ = true;
  if (!process_.restart()) return cause;
  report(cause + "; starting it again");
  return std::nullopt;
}

}  // namespace rlrun::launchers

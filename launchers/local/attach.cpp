#include "launchers/local/attach.hpp"

#include <rlrun/errors.hpp>

#include "launchers/common/addresses.hpp"
#include "launchers/common/program.hpp"
#include "launchers/common/program_watchdog.hpp"
#include "runtime/discovery/attachment.hpp"
#include "runtime/node/programs/file_server.hpp"

namespace rlrun::launchers {
namespace {

/// How long to keep serving this host's shared libraries after the user's command exits, so that
/// nodes can copy them for a detached actor that is still starting.
constexpr std::chrono::minutes kStartGrace{2};

/// A file server from which the cluster's nodes copy this host's shared libraries. On a host that
/// is a node, the daemon does this instead.
class FileService {
 public:
  FileService(Subreaper& parent, const link::Credentials& credentials, const std::string& host)
      : listeners_(link::open_listeners(host)),
        process_(parent, "rlrun-files", {listeners_.local.get(), listeners_.remote.get()},
                 [&](int lifeline) {
                   link::Loop loop(credentials);
                   link::Lock lock = loop.lock();
                   const node::FileServer server(loop.network());
                   bool is_over = false;
                   loop.network().when_readable(lifeline, [&] { is_over = true; });
                   loop.network().listen(std::move(listeners_));
                   loop.wait(lock, kNever, [&] { return is_over; });
                   return 0;
                 }) {}

  [[nodiscard]] const Address& address() const { return listeners_.address; }

 private:
  link::Listeners listeners_;
  SupervisedProcess process_;
};

/// Returns the address on which to serve this host's shared libraries to the cluster. Returns
/// nothing if this host is a cluster node, because its daemon already serves the libraries.
std::optional<std::string> address_for_files(const Launch& launch, const discovery::Contact& head) {
  const auto answer = discovery::HeadClient(head).ask([](auto to) { to.setAwaitNodes(0); });
  for (const auto node : answer->getStatus().getNodes()) {
    if (node.getAlive() && wire::read(node.getAddress().getMachine()) == link::machine_id()) {
      return std::nullopt;
    }
  }
  if (!launch.interface.empty()) return address_of_interface(launch.interface);
  return link::source_address_for(head.head.host);
}

bool has_unstarted_detached_actor(discovery::HeadClient& head) {
  const auto answer = head.ask([](wire::Builder message) { message.setGetStatus(); });
  for (const auto actor : answer->getStatus().getActors()) {
    if (actor.getDetails().getDetached() && actor.getPid() == 0 &&
        actor.getPhase() == wire::ActorState::Phase::STARTING) {
      return true;
    }
  }
  return false;
}

/// Tells the head that the user's command has exited, so that the head does not wait for a killed
/// driver to reconnect. Then waits while detached actors may still need to copy shared libraries
/// from this host.
void close_attachment(Subreaper& parent, const discovery::Contact& contact,
                      const discovery::Attachment& attachment) {
  try {
    discovery::HeadClient head(contact);
    head.ask([&](wire::Builder message) { message.setCloseAttachment(attachment.id); });
    for (const TimePoint limit = deadline_after(kStartGrace); attachment.files.port != 0 &&
                                                              steady_now() < limit &&
                                                              has_unstarted_detached_actor(head);) {
      parent.pause(std::chrono::milliseconds(20));
    }
  } catch (const Unreachable&) {
    // The head is unreachable. Either the cluster has ended, or the head will notice by itself that
    // the drivers are gone.
    return;
  }
}

}  // namespace

int run_attached(const Launch& launch, const discovery::Contact& head, const std::string& cluster) {
  const auto host = address_for_files(launch, head);
  Subreaper parent;
  discovery::Attachment attachment{random_number() | 1U};
  std::optional<FileService> files;
  if (host) attachment.files = files.emplace(parent, head.credentials, *host).address();

  Command command = command_for(launch, cluster);
  attachment.show_to(command.environment);
  Child* program = start_program(parent, command);
  if (program == nullptr) return kCannotRun;
  const ProgramWatchdog watchdog(parent, *program);
  while (!has_ended(*program)) {
    const auto signal = parent.wait(forever);
    if (signal && !signal->from_terminal) program->signal(signal->number);
  }
  report_death(launch, program->wait());
  close_attachment(parent, head, attachment);
  return program->wait().as_code();
}

}  // namespace rlrun::launchers

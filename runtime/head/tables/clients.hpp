// The table of live clients (drivers, workers and node daemons) and their connections to the head's
// control service.
//
// A client stays in the table when its connection breaks, and may reconnect. A client that has been
// removed from the table is never admitted again (guarantee S2).
#pragma once

#include <unordered_set>

#include "runtime/head/journal/journal.hpp"
#include "runtime/head/objects/directory_api.hpp"
#include "runtime/link/sessions.hpp"

namespace rlrun::head {

class Clients {
 public:
  Clients(Journal& journal, DirectoryApi& directory_api)
      : journal_(journal), directory_api_(directory_api) {}

  void add(ClientId client) {
    living_.insert(client);
    directory_api_.on_client_started(client);
  }
  void remove(ClientId client) {
    if (living_.erase(client) == 0) return;
    sessions_.expel(client, kGoneClient);
    journal_.then([this, client] { directory_api_.on_client_gone(client); });
  }
  [[nodiscard]] bool lives(ClientId client) const { return living_.contains(client); }

  /// Associates a new connection with the client that `introduction` identifies. Returns false if
  /// that client has been removed or already has a newer connection.
  bool admit(LinkId link, wire::Introduction::Reader introduction) {
    if (lives(ClientId{introduction.getClient()})) return sessions_.admit(link, introduction);
    sessions_.expel(link, kGoneClient);
    return false;
  }
  link::Sessions& sessions() { return sessions_; }

  /// Sends a message, or drops it if the client is disconnected. Dropping is safe because the head
  /// sends a client the current state when it reconnects.
  template <class Build>
  void send(ClientId client, Build&& build) {
    journal_.send(sessions_.link_of(client), std::forward<Build>(build));
  }

 private:
  Journal& journal_;
  DirectoryApi& directory_api_;
  link::Sessions sessions_{journal_};
  std::unordered_set<ClientId> living_;
};

}  // namespace rlrun::head

// A service's table of its clients and the current network connection (link) of each.
//
// After a client reconnects, messages may still arrive on its old connection. That connection is
// "stale", and the service must ignore its messages.
#pragma once

#include <string>
#include <unordered_map>

#include "runtime/link/links.hpp"

namespace rlrun::link {

class Sessions {
 public:
  explicit Sessions(Links& links) : links_(links) {}

  /// Accepts `link` as the client's current connection, sends the client a welcome message, and
  /// closes its previous connection. If the client already has a newer connection than `link`,
  /// closes `link` instead and returns false.
  bool admit(LinkId link, wire::Introduction::Reader introduction);
  /// Closes the connection, after telling the peer not to reconnect.
  void expel(LinkId link, const std::string& why);
  /// Removes the client from the table. If the client is connected, first tells it not to reconnect
  /// and closes the connection.
  void expel(ClientId client, const std::string& why);
  void forget(ClientId client);
  /// Removes a closed connection from the table. Returns the id of its client, or a null id if it
  /// was not any client's current connection.
  ClientId on_closed(LinkId link);

  /// Returns the id of the client on this connection. Returns a null id if the client has since
  /// opened a newer connection, or has not yet identified itself.
  [[nodiscard]] ClientId behind(LinkId link) const;
  [[nodiscard]] bool is_stale(LinkId link) const;
  /// Returns the client's current connection, or a null id while the client is disconnected.
  [[nodiscard]] LinkId link_of(ClientId client) const;
  /// Returns the client's connection attempt number, which changes whenever it reconnects.
  [[nodiscard]] std::uint64_t attempt_of(ClientId client) const;

 private:
  struct Session {
    LinkId link{};
    std::uint64_t attempt = 0;
  };

  void drop(LinkId link);

  Links& links_;
  std::unordered_map<ClientId, Session> sessions_;
  /// The client on each connection. A connection that was replaced or dropped maps to a null id
  /// until it closes.
  std::unordered_map<LinkId, ClientId> clients_;
};

}  // namespace rlrun::link

// A service's table of its clients and the current link of each.
//
// After a client reconnects, messages may still arrive on its old link. That link is "stale", and
// its messages are to be ignored.
#pragma once

#include <string>
#include <unordered_map>

#include "runtime/link/links.hpp"

namespace rlrun::link {

class Sessions {
 public:
  explicit Sessions(Links& links) : links_(links) {}

  /// Makes `link` the client's current link, sends `welcome`, and closes its old link. If the
  /// client already has a newer link, closes `link` instead and returns false.
  bool admit(LinkId link, wire::Introduction::Reader introduction);
  /// Tells the peer on `link` not to reconnect, and closes the link.
  void expel(LinkId link, const std::string& why);
  /// Tells the client not to reconnect and closes its link, if it is connected. Then forgets it.
  void expel(ClientId client, const std::string& why);
  void forget(ClientId client);
  /// Removes a closed link. Returns the client whose current link it was, or a null id.
  ClientId on_closed(LinkId link);

  /// Returns the client on `link`. Returns a null id if a newer link has replaced this one, or if
  /// no client has identified itself on it.
  [[nodiscard]] ClientId behind(LinkId link) const;
  [[nodiscard]] bool is_stale(LinkId link) const;
  /// Returns the client's current link, or a null id while it is disconnected.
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
  /// The client on each link. A link that was replaced or dropped maps to a null id until it
  /// closes.
  std::unordered_map<LinkId, ClientId> clients_;
};

}  // namespace rlrun::link

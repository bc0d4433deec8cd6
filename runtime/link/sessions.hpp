// Which link each client of a service has now.
//
// A client that has come back may still be heard on its old link. Nothing from there counts.
#pragma once

#include <string>
#include <unordered_map>

#include "runtime/link/links.hpp"

namespace rlrun::link {

class Sessions {
 public:
  explicit Sessions(Links& links) : links_(links) {}

  /// Welcomes the client, and closes its old link. False if it has a newer one.
  bool admit(LinkId link, wire::Introduction::Reader introduction);
  /// Tells whoever is behind `link` not to come back.
  void expel(LinkId link, const std::string& why);
  /// The same for a client, which is then forgotten.
  void expel(ClientId client, const std::string& why);
  void forget(ClientId client);
  /// Returns the client that is left without a link, if any is.
  ClientId on_closed(LinkId link);

  /// None for a link that is stale, or has had no introduction.
  [[nodiscard]] ClientId behind(LinkId link) const;
  [[nodiscard]] bool is_stale(LinkId link) const;
  /// None while it is away.
  [[nodiscard]] LinkId link_of(ClientId client) const;
  /// Changes whenever the client comes back.
  [[nodiscard]] std::uint64_t attempt_of(ClientId client) const;

 private:
  struct Session {
    LinkId link{};
    std::uint64_t attempt = 0;
  };

  void drop(LinkId link);

  Links& links_;
  std::unordered_map<ClientId, Session> sessions_;
  std::unordered_map<LinkId, ClientId> clients_;  ///< A stale link has none.
};

}  // namespace rlrun::link

// An HTTP server for a few clients, which answers one request at a time.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "base/os/fd.hpp"

namespace rlrun::http {

/// A request that the server has received.
struct Incoming {
  std::string path, query;  ///< The URL's path and query string, not percent-decoded.
  std::string bearer;       ///< The bearer token from the Authorization header.
  std::string body;
};

/// The response to a request. `type` is its Content-Type.
struct Reply {
  std::string type;
  std::string body;
  int status = 200;
  std::map<std::string, std::string> headers{};
};

using Routes = std::function<Reply(const Incoming&)>;

/// Serves on a listening IPv4 socket for as long as the process lives. An exception from `routes`
/// becomes a 500 response.
void serve(const Fd& listener, const Routes& routes);

}  // namespace rlrun::http

// An HTTP server for a few clients, which answers one request at a time.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "base/os/fd.hpp"

namespace rlrun::http {

struct Incoming {
  std::string path, query;  ///< As they were sent.
  std::string bearer;       ///< From the Authorization header.
  std::string body;
};

struct Reply {
  std::string type;
  std::string body;
  int status = 200;
  std::map<std::string, std::string> headers{};
};

using Routes = std::function<Reply(const Incoming&)>;

/// For as long as the process lasts, on a listening IPv4 socket. What `routes` throws is a 500.
void serve(const Fd& listener, const Routes& routes);

}  // namespace rlrun::http

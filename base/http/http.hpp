// An HTTP client, for outside servers.
#pragma once

#include <rlrun/duration.hpp>
#include <rlrun/errors.hpp>

#include <functional>
#include <string>

namespace rlrun::http {

struct Request {
  std::string url;     ///< http:// or https://
  std::string json{};  ///< With it the method is POST, and else GET.
  Duration limit = forever;
  std::function<bool()> is_unwanted{};  ///< Asked ten times a second.
  std::string bearer{};                 ///< A key, for the Authorization header.
};

struct Response {
  int status = 0;
  std::string body;

  [[nodiscard]] bool is_success() const { return status / 100 == 2; }
  /// Such as "answered 404: no such model".
  [[nodiscard]] std::string describe() const;
};

/// The server took the connection, and closed it without a whole answer.
struct Disconnected : Unreachable {
  using Unreachable::Unreachable;
};

/// On a connection of its own, through no proxy. Throws `Unreachable` if that cannot be made or
/// breaks, `Timeout` past the limit, and `Cancelled` once the answer is unwanted.
Response ask(const Request& request);

/// Throws, naming the fault, unless `ask` can take it.
void check_url(const std::string& url);

/// Without a path. An IPv6 address gets its brackets.
std::string url_of(const std::string& host, int port);

}  // namespace rlrun::http

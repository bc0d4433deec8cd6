// An HTTP client, for external servers.
#pragma once

#include <rlrun/duration.hpp>
#include <rlrun/errors.hpp>

#include <functional>
#include <stop_token>
#include <string>

namespace rlrun::http {

/// An HTTP GET or POST request.
struct Request {
  std::string url;     ///< An http:// or https:// URL.
  std::string json{};  ///< The body of a POST. If it is empty, the method is GET.
  Duration limit = forever;
  /// A callback, polled ten times a second, that cancels the request by returning true.
  std::function<bool()> is_unwanted{};
  std::string bearer{};    ///< The bearer token for the Authorization header.
  std::stop_token stop{};  ///< A stop token that cancels the request immediately.
};

struct Response {
  int status = 0;
  std::string body;

  [[nodiscard]] bool is_success() const { return status / 100 == 2; }
  /// Returns a summary for an error message, such as "answered 404: no such model".
  [[nodiscard]] std::string describe() const;
};

/// The server accepted the connection, and closed it without a complete response.
struct Disconnected : Unreachable {
  using Unreachable::Unreachable;
};

/// Sends the request on a new connection, without a proxy, and waits for the response. Throws
/// `Unreachable` if the connection cannot be made or breaks, `Timeout` after `limit`, and
/// `Cancelled` on `stop` or once `is_unwanted` returns true.
Response ask(const Request& request);

/// Throws, naming the fault, if `url` is not one that `ask` accepts.
void check_url(const std::string& url);

/// Returns "http://HOST:PORT", with an IPv6 address in brackets.
std::string url_of(const std::string& host, int port);

}  // namespace rlrun::http

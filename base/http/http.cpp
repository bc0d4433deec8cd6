#include "base/http/http.hpp"

#include <rlrun/errors.hpp>

#include <boost/asio/connect.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/ssl.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http.hpp>
#include <fcntl.h>
#include <fmt/format.h>

#include <memory>
#include <mutex>

#include "base/clock.hpp"
#include "base/text.hpp"

namespace rlrun::http {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
using Tcp = asio::ip::tcp;

constexpr std::size_t kMaxBodyBytes = std::size_t{256} << 20U;
constexpr std::size_t kQuotedBytes = 500;
constexpr std::chrono::milliseconds kCheckInterval{100};
constexpr std::chrono::milliseconds kShortestWait{1};

struct Url {
  bool is_secure = false;
  std::string authority{}, host{}, port{}, target{};
};

Url parse(const std::string& text) {
  const auto refuse = [&](const char* why) {
    throw Error(fmt::format("the URL '{}' {}", text, why));
  };
  Url url{text.starts_with("https://")};
  if (!url.is_secure && !text.starts_with("http://")) refuse("must begin with http:// or https://");
  if (std::ranges::any_of(text, [](unsigned char c) { return c <= ' ' || c > '~'; })) {
    refuse("has a space or another character that must be written with %");
  }
  const std::string rest = text.substr(text.find("//") + 2);
  url.authority = rest.substr(0, rest.find_first_of("/?"));
  url.target = rest.substr(url.authority.size());
  if (!url.target.starts_with('/')) url.target.insert(0, "/");
  const std::size_t colon =
      url.authority.ends_with(']') ? std::string::npos : url.authority.rfind(':');
  url.host = url.authority.substr(0, colon);
  url.port = colon != std::string::npos ? url.authority.substr(colon + 1)
             : url.is_secure            ? "443"
                                        : "80";
  std::erase_if(url.host, [](char c) { return c == '[' || c == ']'; });
  if (url.authority.find('@') != std::string::npos) {
    refuse("has a user name or a password, which rlrun does not send; put a key in its query");
  }
  if (url.host.empty() || !parse_number<std::uint16_t>(url.port)) {
    refuse("must have HOST or HOST:PORT after the //");
  }
  return url;
}

/// The cached TLS context with the trusted CA certificates. Loading them takes far longer than a
/// handshake, so requests share them.
class Trust {
 public:
  /// Returns the one instance. It is never destroyed, since a thread may still make a request while
  /// the process exits.
  static Trust& shared() {
    static auto* const only = new Trust;
    return *only;
  }

  std::shared_ptr<asio::ssl::context> context() {
    const std::lock_guard guard(mutex_);
    if (context_) return context_;
    auto made = std::make_shared<asio::ssl::context>(asio::ssl::context::tls_client);
    made->set_default_verify_paths();
    made->set_verify_mode(asio::ssl::verify_peer);
    return context_ = std::move(made);
  }

  void forget() {
    const std::lock_guard guard(mutex_);
    context_.reset();
  }

 private:
  std::mutex mutex_;
  std::shared_ptr<asio::ssl::context> context_;
};

/// One HTTP request and its response. Each network operation is started asynchronously, and the
/// caller blocks until it completes, the deadline passes or the request is cancelled.
class Exchange {
 public:
  explicit Exchange(const Request& request) : request_(request), url_(parse(request.url)) {}

  Response run() {
    boost::system::error_code error;
    const auto addresses = Tcp::resolver(io_).resolve(url_.host, url_.port, error);
    check(error);
    asio::async_connect(socket_, addresses, on_done());
    await();
    fcntl(socket_.native_handle(), F_SETFD, FD_CLOEXEC);
    socket_.set_option(Tcp::no_delay(true), error);  // NOLINT(*-unused-return-value)
    if (!url_.is_secure) return talk(socket_);

    const auto context = Trust::shared().context();
    asio::ssl::stream<Tcp::socket&> stream(socket_, *context);
    SSL_set1_host(stream.native_handle(), url_.host.c_str());
    SSL_set_tlsext_host_name(stream.native_handle(), url_.host.c_str());
    stream.async_handshake(asio::ssl::stream_base::client, [this](auto result) {
      // Drop the cached CA certificates, so that the next try finds any that are installed
      // meanwhile.
      if (result) Trust::shared().forget();
      outcome_ = result;
    });
    await();
    return talk(stream);
  }

 private:
  struct OnDone {
    std::optional<boost::system::error_code>* outcome;
    void operator()(boost::system::error_code result, const auto& /*more*/) const {
      *outcome = result;
    }
  };
  OnDone on_done() { return {&outcome_}; }

  template <class Stream>
  Response talk(Stream& stream) try {
    const bool posts = !request_.json.empty();
    beast::http::request<beast::http::string_body> message(
        posts ? beast::http::verb::post : beast::http::verb::get, url_.target, 11, request_.json);
    message.set(beast::http::field::host, url_.authority);
    if (posts) message.set(beast::http::field::content_type, "application/json");
    if (!request_.bearer.empty())
      message.set(beast::http::field::authorization, "Bearer " + request_.bearer);
    message.keep_alive(false);
    message.prepare_payload();
    beast::http::async_write(stream, message, on_done());
    await();

    beast::flat_buffer buffer;
    beast::http::response_parser<beast::http::string_body> parser;
    parser.body_limit(kMaxBodyBytes);
    beast::http::async_read(stream, buffer, parser, on_done());
    await();
    return {static_cast<int>(parser.get().result_int()), std::move(parser.get().body())};
  } catch (const Unreachable& error) {
    throw Disconnected(error.what());
  }

  void await() {
    std::exception_ptr gave_up;
    const std::stop_callback wake(request_.stop, [this] { asio::post(io_, [] {}); });
    const Duration slice = request_.is_unwanted ? Duration(kCheckInterval) : std::chrono::hours(1);
    for (io_.restart();
         io_.run_one_for(std::clamp<Duration>(deadline_ - steady_now(), kShortestWait, slice)),
         !outcome_;) {
      if (steady_now() >= deadline_) {
        gave_up = std::make_exception_ptr(Timeout(fmt::format(
            "{} did not answer within {:g} s", request_.url, in_seconds(request_.limit))));
      } else if (request_.stop.stop_requested() ||
                 (request_.is_unwanted && request_.is_unwanted())) {
        gave_up =
            std::make_exception_ptr(Cancelled("nobody waits for " + request_.url + " any more"));
      }
      // Abort the pending operation and keep looping: it must end before its buffers are freed.
      if (gave_up) socket_.close();
    }
    if (gave_up) std::rethrow_exception(gave_up);
    check(*std::exchange(outcome_, {}));
  }

  void check(boost::system::error_code error) const {
    if (error)
      throw Unreachable(fmt::format("{} does not answer: {}", request_.url, error.message()));
  }

  const Request& request_;
  Url url_;
  TimePoint deadline_ = deadline_after(request_.limit);
  asio::io_context io_{1};
  Tcp::socket socket_{io_};
  std::optional<boost::system::error_code> outcome_;
};

}  // namespace

std::string Response::describe() const {
  return fmt::format("answered {}{}{}", status, body.empty() ? "" : ": ",
                     printable(std::string_view(body).substr(0, kQuotedBytes)));
}

Response ask(const Request& request) { return Exchange(request).run(); }

void check_url(const std::string& url) { parse(url); }

std::string url_of(const std::string& host, int port) {
  return host.find(':') == std::string::npos ? fmt::format("http://{}:{}", host, port)
                                             : fmt::format("http://[{}]:{}", host, port);
}

}  // namespace rlrun::http

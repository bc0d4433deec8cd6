#include "base/http/server.hpp"

#include <boost/asio/ip/tcp.hpp>
#include <boost/beast/core.hpp>
#include <boost/beast/http.hpp>
#include <unistd.h>

#include <thread>

namespace rlrun::http {
namespace {

namespace web = boost::beast::http;
using Acceptor = boost::asio::ip::tcp::acceptor;
using Socket = boost::asio::ip::tcp::socket;
using Outcome = boost::system::error_code;

constexpr std::chrono::seconds kClientLimit{30};

struct Connection {
  explicit Connection(Socket socket) : stream(std::move(socket)) {}

  boost::beast::tcp_stream stream;
  boost::beast::flat_buffer buffer;
  web::request<web::string_body> request;
  web::response<web::string_body> response;
};

Reply reply_to(const web::request<web::string_body>& request, const Routes& routes) {
  constexpr std::string_view kScheme = "Bearer ";
  const std::string target(request.target());
  const std::size_t mark = std::min(target.find('?'), target.size());
  const std::string key(request[web::field::authorization]);
  try {
    return routes({target.substr(0, mark), target.substr(std::min(mark + 1, target.size())),
                   key.starts_with(kScheme) ? key.substr(kScheme.size()) : "", request.body()});
  } catch (const std::exception& error) {
    return {"text/plain; charset=utf-8", std::string(error.what()) + "\n", 500};
  }
}

void answer(const std::shared_ptr<Connection>& client, const Routes& routes) {
  Reply reply = reply_to(client->request, routes);
  auto& response = client->response;
  response.result(reply.status);
  response.set(web::field::content_type, reply.type);
  for (const auto& [name, value] : reply.headers) response.set(name, value);
  response.body() = std::move(reply.body);
  response.keep_alive(false);
  response.prepare_payload();
  client->stream.expires_after(kClientLimit);
  web::async_write(client->stream, response, [client](Outcome, std::size_t) {});
}

void accept_next(Acceptor& acceptor, const Routes& routes) {
  acceptor.async_accept([&](Outcome failed, Socket socket) {
    accept_next(acceptor, routes);
    // Back off: if descriptors have run out, the next accept would fail at once too.
    if (failed) return std::this_thread::sleep_for(std::chrono::milliseconds(50));
    const auto client = std::make_shared<Connection>(std::move(socket));
    client->stream.expires_after(kClientLimit);
    web::async_read(client->stream, client->buffer, client->request,
                    [client, &routes](Outcome unread, std::size_t) {
                      if (!unread) answer(client, routes);
                    });
  });
}

}  // namespace

void serve(const Fd& listener, const Routes& routes) {
  boost::asio::io_context io(1);
  Acceptor acceptor(io, boost::asio::ip::tcp::v4(), check(dup(listener.get()), "cannot listen"));
  accept_next(acceptor, routes);
  io.run();
}

}  // namespace rlrun::http

#include "base/http/http.hpp"

#include <rlrun/errors.hpp>

#include <fcntl.h>
#include <fmt/format.h>

#include <cstdlib>
#include <thread>

#include "base/process/captured.hpp"
#include "runtime/link/sockets.hpp"
#include "support/basics.hpp"

namespace rlrun::test {
namespace {

/// Its listening socket is descriptor 3.
constexpr const char* kTlsServer = R"(
import socket, ssl
context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain("certificate", "key")
listener = socket.socket(fileno=3)
listener.setblocking(True)
while True:
    try:
        with context.wrap_socket(listener.accept()[0], server_side=True) as client:
            client.recv(4096)
            client.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok")
    except OSError:
        pass
)";

TEST(Http, TrustedCertificatesAreReadAgainOnlyAfterAFailedHandshake) {
  const Scratch folder;
  output_of({"openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=test",
             "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", folder / "key", "-out",
             folder / "certificate"});
  const Fd listener = link::listen_on("127.0.0.1", 0).value();
  const Child server = Child::spawn({.arguments = {"python3", "-c", kTlsServer},
                                     .folder = folder.path(),
                                     .descriptors = {{3, listener.get()}}});
  const http::Request request{.url = fmt::format("https://127.0.0.1:{}", link::port_of(listener)),
                              .limit = kPatience};
  setenv("SSL_CERT_FILE", (folder / "trusted").c_str(), 1);  // NOLINT(*-mt-unsafe)
  EXPECT_THAT(error_of<Unreachable>([&] { http::ask(request); }), HasSubstr("verify failed"));

  std::filesystem::copy(folder / "certificate", folder / "trusted");
  EXPECT_EQ(http::ask(request).body, "ok");

  std::filesystem::remove(folder / "trusted");
  EXPECT_EQ(http::ask(request).body, "ok");
}

TEST(Http, AStopCancelsARequestThatGetsNoAnswer) {
  const Fd listener = link::listen_on("127.0.0.1", 0).value();
  std::stop_source source;
  const std::jthread stopper([&] {
    Fd client;
    EXPECT_TRUE(
        eventually([&] { return static_cast<bool>(client = link::accept_from(listener)); }));
    source.request_stop();
    std::string request;
    while (fcntl(client.get(), F_SETFL, 0) == 0 && read_more(client.get(), request)) continue;
  });
  EXPECT_THROW(http::ask({.url = http::url_of("127.0.0.1", link::port_of(listener)),
                          .limit = kPatience,
                          .stop = source.get_token()}),
               Cancelled);
}

}  // namespace
}  // namespace rlrun::test

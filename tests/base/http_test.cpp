#include "base/http/http.hpp"

#include <rlrun/errors.hpp>

#include <fmt/format.h>

#include <cstdlib>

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

}  // namespace
}  // namespace rlrun::test

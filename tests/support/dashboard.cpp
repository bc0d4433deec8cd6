#include "support/dashboard.hpp"

#include "support/loopback.hpp"

namespace rlrun::test {

Dashboard::Dashboard(const User& user, const Words& arguments)
    : server(user.start(Words{kRlrun, "dashboard"} + arguments)), user_(user) {
  EXPECT_TRUE(server.says("Ctrl-C")) << server.output();
  const std::string said = server.output();
  const auto after = [&](const std::string& mark) {
    return said.substr(said.find(mark) + mark.size());
  };
  port = std::stoi(after("http://127.0.0.1:"));
  token = after("token=").substr(0, after("token=").find('\n'));
}

std::string Dashboard::ask(const std::string& target, const std::string& header) const {
  const Fd socket = connect_to_port(port);
  write_all(socket.get(),
            fmt::format("GET {} HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n{}\r\n", target,
                        header.empty() ? "" : header + "\r\n"),
            "cannot ask");
  std::string reply;
  while (read_more(socket.get(), reply)) continue;
  return reply;
}

std::string Dashboard::get(const std::string& path) const {
  const std::string reply = ask(path, "Authorization: Bearer " + token);
  EXPECT_THAT(reply, testing::StartsWith("HTTP/1.1 200"));
  return reply.substr(reply.find("\r\n\r\n") + 4);
}

std::string Dashboard::page() const {
  const Scratch home;
  // The rule keeps the browser's own traffic from leaving this host.
  const Outcome outcome =
      user_.run({"env", "HOME=" + home.path().string(), "chromium", "--headless", "--no-sandbox",
                 "--disable-gpu", "--no-proxy-server", "--disable-background-networking",
                 "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
                 "--window-size=1400,1000", "--virtual-time-budget=900", "--dump-dom",
                 fmt::format("http://127.0.0.1:{}/?token={}", port, token)});
  EXPECT_THAT(outcome, ExitsWith(0, "<body"));
  const std::size_t start = outcome.output.find("<body");
  return outcome.output.substr(start, outcome.output.find("<script nonce", start) - start);
}

}  // namespace rlrun::test

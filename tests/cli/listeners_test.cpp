// What a cluster of several nodes opens to its network.
#include <fmt/format.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <random>
#include <regex>

#include "base/process/captured.hpp"
#include "base/text.hpp"
#include "support/loopback.hpp"

namespace rlrun::test {
namespace {

/// The head, the daemons and the workers.
std::set<std::string> pids_of(const boost::json::value& status) {
  std::set<std::string> pids{boost::json::serialize(status.at("head_pid"))};
  for (const char* list : {"nodes", "actors"}) {
    for (const auto& entry : status.at(list).as_array()) {
      pids.insert(boost::json::serialize(entry.at("pid")));
    }
  }
  return pids;
}

/// The addresses on which these processes listen. `family` is a flag of `ss`.
Words listeners_of(const std::set<std::string>& pids, const std::string& family) {
  const std::regex listener(fmt::format(R"((\S+:\d+|@\S+) .*pid=({}),)", fmt::join(pids, "|")));
  Words addresses;
  for (const std::string& line :
       split(output_of({"ss", family, "--listening", "--numeric", "--processes"}), '\n')) {
    std::smatch parts;
    if (std::regex_search(line, parts, listener)) {
      addresses.push_back(parts[1]);
    }
  }
  return addresses;
}

Fd connect_to(const std::string& address) {
  if (address.starts_with("127.0.0.1:")) {
    return connect_to_port(std::stoi(address.substr(address.find(':') + 1)));
  }
  if (!address.starts_with("@rlrun-")) throw std::runtime_error(address + " is not on loopback");
  sockaddr_un name{AF_UNIX, {}};
  address.copy(name.sun_path + 1, address.size() - 1, 1);
  Fd made(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  check(connect(made.get(), reinterpret_cast<sockaddr*>(&name),
                offsetof(sockaddr_un, sun_path) + address.size()),
        "connect");
  return made;
}

TEST(Listeners, JunkBytesHarmNothing) {
  const User user;
  LoopbackCluster cluster(user, {.nodes = 2}, {test_program("stand_by")});
  ASSERT_TRUE(cluster.head().says("standing by"));
  const auto before = user.status();
  const auto pids = pids_of(before);
  const Words addresses = listeners_of(pids, "--tcp") + listeners_of(pids, "--unix");
  // Two for each of five processes.
  ASSERT_EQ(addresses.size(), 10);

  std::mt19937 random(1);
  std::vector<Fd> silent;
  for (const std::string& address : addresses) {
    silent.push_back(connect_to(address));
    for (int round = 0; round < 24; ++round) {
      std::string junk(1U << (round % 16), round % 3 == 0 ? '\xff' : '\0');
      if (round % 3 == 1) std::ranges::generate(junk, [&] { return static_cast<char>(random()); });
      if (round == 0) junk = "GET / HTTP/1.1\r\n\r\n";
      send(connect_to(address).get(), junk.data(), junk.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
    }
  }
  EXPECT_EQ(user.status(), before);
  const std::string name(before.at("name").as_string());
  EXPECT_THAT(user.run({"env", "RLRUN_CLUSTER=" + name, test_program("api_objects")}),
              ExitsWith(0));
}

TEST(Listeners, A2_OnlyATrustedNetworkGetsAUcxPort) {
  for (const auto& [flags, ports] :
       {std::pair(Words{}, 5), {{"--untrusted-network"}, 5}, {{"--trusted-network"}, 7}}) {
    const User user;
    LoopbackCluster cluster(user, {.nodes = 2, .flags = flags}, {test_program("stand_by")});
    ASSERT_TRUE(cluster.head().says("standing by"));
    const auto status = user.status();
    EXPECT_THAT(listeners_of(pids_of(status), "--tcp"),
                AllOf(testing::SizeIs(ports), testing::Each(HasSubstr("127.0.0.1:"))));
    EXPECT_EQ(status.at("nodes").at(1).at("transport") == "links", ports == 5);
  }
}

}  // namespace
}  // namespace rlrun::test

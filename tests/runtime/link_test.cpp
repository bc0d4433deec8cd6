#include <rlrun/errors.hpp>

#include <random>

#include "runtime/link/loop.hpp"
#include "support/basics.hpp"

namespace rlrun::test {
namespace {

using namespace link;

/// Answers each `find` with its text, on a thread of its own.
class EchoServer final : Handler {
 public:
  EchoServer() {
    Listeners listeners = open_listeners("127.0.0.1");
    address = listeners.address;
    loop_.network().accept(Target::control, *this);
    loop_.network().listen(std::move(listeners));
    loop_.start_io_thread();
  }

  Address address;

 private:
  void on_message(LinkId link, wire::Reader message) override {
    if (message.isShutdown()) return loop_.network().close(link);
    ReplyTo{link, message.getRequest()}.answer(
        loop_.network(), [&](wire::Builder answer) { answer.setPath(message.getFind()); });
  }
  void on_closed(LinkId /*link*/, const Failure& /*why*/) override {}

  Loop loop_{Credentials::from_token("right", ClusterId{1})};
};

/// The parameter says whether the client takes the server for another host's.
class Links : public testing::TestWithParam<bool> {
 protected:
  [[nodiscard]] Address address() const {
    Address to = server_.address;
    if (GetParam()) to.machine = "elsewhere";
    return to;
  }

  [[nodiscard]] std::string echo(const Credentials& credentials,
                                 Target target = Target::control) const {
    Loop loop(credentials);
    RpcClient server(loop.network(), address(), target, "the server");
    return wire::read(
        loop.ask(server, [](wire::Builder message) { message.setFind("hello"); })->getPath());
  }

  EchoServer server_;
};
INSTANTIATE_TEST_SUITE_P(Over, Links, testing::Bool(),
                         [](const auto& info) { return info.param ? "Tls" : "Rings"; });

TEST_P(Links, MessagesOfAnySizeArriveWholeAndInOrder) {
  Loop loop(Credentials::from_token("right"));
  RpcClient server(loop.network(), address(), Target::control, "the server");
  std::mt19937 random(1);
  std::vector<std::string> sent;
  std::vector<std::string> received;
  Lock lock = loop.lock();
  for (int i = 0; i < 400; ++i) {
    sent.emplace_back(random() % (1U << (random() % 23)), static_cast<char>('a' + i % 26));
    server.ask([&](wire::Builder message) { message.setFind(wire::text(sent.back())); },
               [&](wire::Reader answer) { received.push_back(wire::read(answer.getPath())); });
  }
  ASSERT_TRUE(
      loop.wait(lock, deadline_after(kPatience), [&] { return received.size() == sent.size(); }));
  EXPECT_TRUE(received == sent);
}

TEST_P(Links, MessagesInARowArriveThoughTheirSenderNeverWaits) {
  Loop loop(Credentials::from_token("right"));
  RpcClient server(loop.network(), address(), Target::control, "the server");
  const auto hello = [](wire::Builder message) { message.setFind("hello"); };
  loop.ask(server, hello);
  loop.start_io_thread();
  std::atomic<int> answers = 0;
  for (int sent = 2; sent <= 20; sent += 2) {
    Lock lock = loop.lock();
    for (int again = 0; again < 2; ++again) {
      server.ask(hello, [&](wire::Reader /*answer*/) { ++answers; });
      // The server has time to fall asleep, while this process's loop cannot turn.
      std::this_thread::sleep_for(2ms);
    }
    lock.unlock();
    ASSERT_TRUE(eventually([&] { return answers == sent; }));
  }
  loop.stop_io_thread();
}

TEST_P(Links, A1_WithoutTheTokenNoLinkOpens) {
  EXPECT_EQ(error_of<Error>([&] { std::ignore = echo(Credentials::from_token("wrong")); }),
            "cannot join the server: it has a different token");
  EXPECT_EQ(echo(Credentials::from_token("right")), "hello");
}

TEST_P(Links, AStaleAddressReachesNobody) {
  EXPECT_THAT(
      error_of<Error>([&] { std::ignore = echo(Credentials::from_token("right", ClusterId{2})); }),
      HasSubstr("another cluster"));
  EXPECT_THAT(
      error_of<Error>([&] { std::ignore = echo(Credentials::from_token("right"), Target::store); }),
      HasSubstr("another process"));
}

TEST_P(Links, AClosedLinkFailsWhatWasUnanswered) {
  Loop loop(Credentials::from_token("right"));
  RpcClient server(loop.network(), address(), Target::control, "the server");
  EXPECT_THROW(loop.ask(server, [](wire::Builder message) { message.setShutdown(); }), Unreachable);
  EXPECT_THROW(loop.ask(server, [](wire::Builder message) { message.setFind(""); }), Unreachable);
}

TEST(Handshake, AnotherVersionIsRefusedWithBothNamed) {
  wire::FrameBuilder frame;
  wire::Builder message = frame.root();
  const auto credentials = Credentials::from_token("right");
  write_hello(message, credentials, Target::control);
  message.getHello().setVersion(99);
  EXPECT_THAT(refusal_of(message.asReader(), credentials),
              testing::Optional(AllOf(HasSubstr("version 2 "), HasSubstr("version 99"))));
}

}  // namespace
}  // namespace rlrun::test

#include <rlrun/errors.hpp>

#include <malloc.h>

#include <random>

#include "runtime/link/framed_stream.hpp"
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

/// A stream whose peer reads only as much as `room` allows.
struct SlowStream final : Stream {
  [[nodiscard]] int fd() const override { return -1; }
  [[nodiscard]] bool in_memory() const override { return false; }
  void on_edge() override {}
  bool rest() override { return true; }
  std::size_t read(std::span<std::byte> /*into*/) override { return 0; }
  std::size_t write(std::span<const std::byte> bytes) override {
    const std::size_t count = std::min(room, bytes.size());
    room -= count;
    return count;
  }

  std::size_t room = 0;
};

TEST(BackPressure, C4_ALinkHoldsLittleMoreThanWhatItHasNotSent) {
  const auto allocated = [] { return mallinfo2().uordblks + mallinfo2().hblkhd; };
  const std::vector<std::byte> frame(60 * kKiB);
  FramedStream frames(std::make_unique<SlowStream>());
  const std::size_t before = allocated();
  while (frames.unsent() < 16 * kMiB) frames.write(frame);
  for (int round = 0; round < 1000; ++round) {
    static_cast<SlowStream&>(frames.stream()).room = frame.size();
    frames.write(frame);
    ASSERT_LT(allocated(), before + 18 * kMiB) << round;
  }
  EXPECT_LT(frames.unsent(), 17 * kMiB);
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

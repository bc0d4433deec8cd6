#include "base/text.hpp"
#include "fuzz/decoders.hpp"
#include "runtime/link/framed_stream.hpp"
#include "runtime/link/handshake.hpp"
#include "runtime/refs/reply_cache.hpp"
#include "runtime/refs/value_wire.hpp"
#include "support/nowhere.hpp"

namespace rlrun::test {
namespace {

/// Far below the real limit, so that the fuzzer does not spend its time clearing buffers.
constexpr std::size_t kFrameLimit = std::size_t{1} << 20U;

/// Gives its bytes in pieces of many sizes.
class Trickle final : public link::Stream {
 public:
  explicit Trickle(std::string_view bytes) : rest_(bytes) {}

  [[nodiscard]] int fd() const override { return -1; }
  [[nodiscard]] bool in_memory() const override { return true; }
  void on_edge() override {}
  bool rest() override { return true; }
  std::size_t write(std::span<const std::byte> bytes) override { return bytes.size(); }
  std::size_t read(std::span<std::byte> into) override {
    const std::string_view piece = rest_.substr(0, std::min(into.size(), 1 + rest_.size() % 97));
    copy_bytes(bytes_of(piece), into);
    rest_.remove_prefix(piece.size());
    return piece.size();
  }

 private:
  std::string_view rest_;
};

struct Receiver {
  void read_value(wire::Value::Reader from) {
    std::ignore = wire::objects_in(from);
    const refs::Value value = refs::read(from, holds);
    if (refs::exceeds_limits(value, wire::kMaxCallBytes)) return;
    wire::FrameBuilder again;
    refs::write(again.root().initValue(), value, ids);
  }

  void read(wire::Reader message) {
    std::ignore = link::refusal_of(message, {"key", ClusterId{1}});
    const auto kept = wire::keep(message);
    answers.admit(LinkId{1}, *kept);
    if (message.isValue()) read_value(message.getValue());
    if (message.isItem()) read_value(message.getItem().getValue());
    if (message.isCall()) read_value(message.getCall().getArguments());
    if (message.isSpawn()) wire::read(message.getSpawn().getRequest());
    if (message.isJoin()) wire::read(message.getJoin());
    if (message.isReserve()) wire::read(message.getReserve());
    if (message.isFailure()) wire::read(message.getFailure());
    if (message.isCommit()) answers.restore(message.getCommit(), holds);
  }

  Nowhere io;
  IdSource ids{1};
  link::RpcClient directory{io, {}, link::Target::directory, ""};
  refs::Holds holds{io, {}, ClientId{1}};
  refs::ReplyCache answers{io, directory, ids, forever};
};

}  // namespace

std::size_t decode_frames(std::string_view bytes) {
  link::FramedStream stream(std::make_unique<Trickle>(bytes));
  Receiver receiver;
  std::size_t count = 0;
  try {
    while (stream.fill()) {
      for (; const auto frame = stream.next(kFrameLimit); ++count) {
        receiver.read(wire::FrameReader(*frame).root());
      }
    }
  } catch (const std::exception&) {
    return count;  // As for a link, which is then closed.
  }
  return count;
}

std::string example_frames() {
  std::string frames;
  const auto add = [&](const link::RpcClient::Build& build) {
    wire::FrameBuilder frame;
    build(frame.root());
    frames += text_of(frame.finish());
  };
  const auto nested = [](wire::Value::Builder value) {
    value.setBytes(wire::data("bytes"));
    auto refs = value.initRefs(2);
    refs[0].initValue().setObject(7);
    wire::write(refs[1].initFailure(), {.text = "why"});
  };
  add([](auto message) { link::write_hello(message, {"key"}, link::Target::control); });
  add([](auto message) {
    message.initIntroduction().setClient(3);
    message.getIntroduction().setAttempt(1);
  });
  add([&](auto message) { nested(message.initCall().initArguments()); });
  add([&](auto message) {
    nested(message.initCommit().initCallers(1)[0].initAnswers(1)[0].initValue());
  });
  add([](auto message) {
    wire::write(message.initJoin(), {{"node", {1, 2}, {{"a", "b"}}}, {{"0"}}});
  });
  add([](auto message) { wire::write(message.initReserve(), {{{1, 2, 3, {{"c", 4}}}}}); });
  return frames;
}

}  // namespace rlrun::test

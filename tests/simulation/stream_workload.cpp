#include "simulation/stream_workload.hpp"

namespace rlrun::simulation {
namespace {

struct Reading : std::enable_shared_from_this<Reading> {
  Reading(User& reader, std::size_t items) : user(reader), length(items) {}

  void read_next() {
    if (!checker.gentle && world.one_in(5 * length + 1)) {
      stream->cancel();
      return checker.on_done(request);
    }
    const refs::FuturePtr item = static_cast<refs::StreamReader&>(*stream).next();
    item->use = refs::Future::Use::read;
    if (item->settled()) return take(*item);
    item->on_settled([self = shared_from_this(), item] { self->take(*item); });
  }

  void take(const refs::Future& item) {
    const std::string& bytes = item.value().bytes;
    if (item.failure() != nullptr || bytes.front() == '\0') {
      if (item.failure() == nullptr) checker.streams.on_clean_end(token, length);
      return checker.on_done(request);
    }
    checker.streams.on_item(token, std::stoul(bytes.substr(1)),
                            std::stoul(bytes.substr(bytes.find(' '))));
    checker.on_seen(user.process, item.value());
    user.io.after(world.one_in(1 + length / 3) ? world.up_to(300ms) : 0ms,
                  [self = shared_from_this()] { self->read_next(); });
  }

  User& user;
  std::size_t length;
  World& world = user.stage.world;
  InvariantChecker& checker = user.stage.checker;
  Token request = checker.on_request(user.process);
  Token token = 0;
  refs::FuturePtr stream;
};

}  // namespace

void read_stream(User& user, ActorId actor) {
  World& world = user.stage.world;
  const auto reading = std::make_shared<Reading>(
      user, world.below(world.one_in(4) ? 3 * refs::kWindowItems : std::size_t{8}));
  reading->token = user.stage.checker.next_token();
  reading->stream =
      user.call(user.submitter(actor), actor, false, Method::count, ActorId{reading->length});
  reading->read_next();
}

}  // namespace rlrun::simulation

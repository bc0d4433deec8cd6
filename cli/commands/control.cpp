#include "cli/commands/control.hpp"

#include <rlrun/errors.hpp>

#include <fmt/format.h>

#include "base/log.hpp"
#include "cli/output/print.hpp"

namespace rlrun::cli {

void stop_drivers(const Wanted& wanted) {
  Cluster cluster(wanted);
  discovery::HeadClient& head = cluster.head();
  head.ask([](wire::Builder message) { message.setStop(); });
  report(fmt::format("asked the drivers of {} to stop; waiting until they have", head.description));
  try {
    head.ask([](wire::Builder message) { message.setAwaitStop(); }, forever);
  } catch (const Unreachable&) {
    // Losing the head here is not an error: most clusters shut down when their driver ends, so the
    // head may exit before it confirms that the drivers have stopped.
    report(head.description + " answers no more");
  }
}

void scale_group(const Wanted& wanted, const std::string& group, std::uint32_t size) {
  Cluster cluster(wanted);
  discovery::HeadClient& head = cluster.head();
  const auto found =
      head.ask([&](wire::Builder message) { message.setFindGroup(wire::text(group)); });
  if (!found->isGroupState()) {
    throw Error(fmt::format("{} has no group '{}'; `rlrun status` lists its members as NAME/RANK",
                            head.description, group));
  }
  head.ask(
      [id = found->getGroupState().getId(), size, seed = random_number()](wire::Builder message) {
        auto body = message.initResize();
        body.setGroup(id);
        body.setSize(size);
        body.setSeed(seed);
      },
      forever);
}

void restart_actors(const Wanted& wanted, const std::string& pattern) {
  Cluster cluster(wanted);
  const auto actors = cluster.select(pattern);
  discovery::HeadClient& head = cluster.head();
  std::vector<wire::Kept<wire::Message>> answers;
  link::Lock lock = head.loop.lock();
  // Send every actor's restart request before waiting for any answer. A supervisor may restart
  // several actors together, and requests sent one by one would restart them all once per request.
  for (const auto& actor : actors) {
    head.control.ask(
        [&](wire::Builder message) {
          message.initRestart().setActor(actor->getId());
          message.getRestart().setNonce(random_number());
        },
        [&](wire::Reader answer) { answers.push_back(wire::keep(answer)); });
  }
  head.loop.wait(lock, kNever, [&] { return answers.size() == actors.size(); });
  lock.unlock();
  for (const auto& answer : answers) {
    if (answer->isFailure()) wire::read(answer->getFailure()).raise();
  }
  for (const auto& actor : actors) {
    const auto now = cluster.await_alive(wire::read(actor->getName()));
    print(fmt::format("{} is alive on {}, as incarnation {}\n", now->getName().cStr(),
                      now->getNode().cStr(), now->getIncarnation()));
  }
}

}  // namespace rlrun::cli

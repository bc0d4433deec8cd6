#include "cli/steer.hpp"

#include <rlrun/errors.hpp>

#include <fmt/format.h>

#include "base/log.hpp"
#include "runtime/discovery/find.hpp"

namespace rlrun::cli {
namespace {

/// For a head that dies with the request, and is restarted.
constexpr std::chrono::seconds kHeadsReturn{2};

}  // namespace

void stop_drivers(const std::optional<std::string>& cluster) {
  discovery::HeadClient head(discovery::find_cluster(cluster));
  head.control.set_patience(kHeadsReturn);
  head.ask([](wire::Builder message) { message.setStop(); });
  report(fmt::format("asked the drivers of {} to stop; waiting until they have", head.description));
  try {
    head.ask([](wire::Builder message) { message.setAwaitStop(); }, forever);
  } catch (const Unreachable&) {
    // Most clusters end with their driver, and the head may go before it answers.
    report(head.description + " answers no more");
  }
}

void scale_group(const std::optional<std::string>& cluster, const std::string& group,
                 std::uint32_t size) {
  discovery::HeadClient head(discovery::find_cluster(cluster));
  head.control.set_patience(kHeadsReturn);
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

}  // namespace rlrun::cli

#include "launchers/symmetric/follower.hpp"

#include <rlrun/errors.hpp>

#include <fmt/format.h>

#include "base/log.hpp"
#include "launchers/local/own_node.hpp"
#include "launchers/symmetric/addresses.hpp"

namespace rlrun::launchers {
namespace {

using namespace std::chrono_literals;

constexpr Duration kFirstPause = 10ms;
constexpr Duration kLongestPause = 500ms;

struct Found {
  discovery::Contact contact;
  Duration node_timeout;
};

Found await_head(Parent& parent, const Launch& launch,
                 const std::function<discovery::Contact()>& find_head) {
  const TimePoint deadline = deadline_after(launch.join_timeout);
  for (Duration pause = kFirstPause;; pause = std::min(pause * 3 / 2, kLongestPause)) {
    try {
      discovery::Contact contact = find_head();
      const auto cluster = discovery::HeadClient(contact).cluster(
          std::clamp<Duration>(deadline - steady_now(), 1s, discovery::HeadClient::kAnswerLimit));
      contact.credentials.cluster = ClusterId{cluster->getId()};
      return {contact, Duration{cluster->getNodeTimeout()}};
    } catch (const Unreachable& error) {
      if (steady_now() >= deadline) {
        throw Error(fmt::format("{} found no head within {:g} s (--join-timeout): {}", host_name(),
                                in_seconds(launch.join_timeout), error.what()));
      }
    }
    parent.pause(pause);
  }
}

std::string own_address(const Launch& launch, const Address& head) {
  if (!launch.interface.empty()) return address_of_interface(launch.interface);
  if (const auto source = link::source_address_for(head.host)) return *source;
  throw Error(fmt::format("{} has no route to the head at {}", host_name(), head.host));
}

}  // namespace

int follow(const Launch& launch, const std::function<discovery::Contact()>& find_head,
           bool in_slurm) {
  Parent parent;
  const auto [contact, node_timeout] = await_head(parent, launch, find_head);
  const std::string host = own_address(launch, contact.head);
  node::NodeSpec node = describe_node(launch, host);
  node.head = contact.head;
  node.node_timeout = node_timeout;

  OwnNode own(parent, node, contact.credentials, host);
  for (;;) {
    if (const auto status = own.tend(true)) {
      // One that exits has said why.
      if (status->signal != 0) report(own.describe(*status));
      return status->as_code() == 0 ? 0 : 1;
    }
    const auto signal = parent.wait(forever);
    if (signal && !in_slurm && asks_to_end(signal->number)) throw Interrupted(signal->number);
  }
}

}  // namespace rlrun::launchers

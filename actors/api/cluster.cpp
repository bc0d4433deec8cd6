#include <rlrun/cluster.hpp>

#include "actors/core/access.hpp"
#include "actors/core/head_request.hpp"
#include "actors/core/process.hpp"
#include "runtime/refs/value_wire.hpp"

namespace rlrun {
namespace detail {
namespace {

void start_broadcast(Process& process, const FuturePtr& future, const std::vector<NodeId>& nodes,
                     const FuturePtr& result) {
  std::set<ObjectId> objects;
  for (const refs::HoldPtr& hold : refs::holds_in(future->value())) {
    if (hold->size > 0) objects.insert(hold->id);
  }
  process.directory.ask(
      [&](wire::Builder message) {
        auto body = message.initBroadcast();
        wire::write(body.initObjects(objects.size()), objects);
        wire::write(body.initNodes(nodes.size()), nodes);
      },
      [held = future, result](wire::Reader answer) { HeadRequest::settle(*result, answer); });
}

}  // namespace

FuturePtr broadcast(const FuturePtr& future, const std::vector<Node>& nodes) {
  checked(future);
  std::vector<NodeId> ids;
  ids.reserve(nodes.size());
  for (const Node& node : nodes) ids.push_back(NodeId{node.id});
  static auto* const head_request = new HeadRequest("a broadcast", "its nodes");
  auto result = std::make_shared<refs::Future>(*head_request, head_request->name);

  Process& process = Process::get();
  const link::Lock lock = process.loop.lock();
  refs::when_ready({.refs = {future}}, [&process, future, ids, result] {
    if (const Failure* failure = future->failure()) return result->fail(*failure);
    process.holds.when_published(refs::holds_in(future->value()),
                                 [=, &process] { start_broadcast(process, future, ids, result); });
  });
  return result;
}

}  // namespace detail

const Self& self() { return detail::Process::get().self(); }

std::vector<Node> nodes() {
  auto& process = detail::Process::get();
  const auto answer =
      process.ask(process.control, [](wire::Builder message) { message.setAwaitNodes(0); });
  std::vector<Node> live;
  for (const auto node : answer->getStatus().getNodes()) {
    if (node.getAlive()) live.push_back(wire::read(node.getNode()));
  }
  return live;
}

std::size_t stored_bytes(const Node& node) {
  auto& process = detail::Process::get();
  return process
      .ask(process.directory, [&](wire::Builder message) { message.setGetStoredBytes(node.id); })
      ->getStoredBytes();
}

}  // namespace rlrun

#include "runtime/wire/convert.hpp"

#include <fmt/format.h>

namespace rlrun {

std::string Address::host_and_port() const {
  if (host.find(':') != std::string::npos) return fmt::format("[{}]:{}", host, port);
  return fmt::format("{}:{}", host, port);
}

namespace wire {

std::vector<std::string> read(capnp::List<capnp::Text>::Reader from) {
  std::vector<std::string> texts;
  for (const auto entry : from) texts.push_back(read(entry));
  return texts;
}

std::map<std::string, std::string> read(capnp::List<Pair>::Reader from) {
  std::map<std::string, std::string> pairs;
  for (const auto pair : from) pairs.emplace(read(pair.getKey()), read(pair.getValue()));
  return pairs;
}

rlrun::Address read(Address::Reader from) {
  return {read(from.getMachine()), read(from.getSocket()), read(from.getHost()), from.getPort()};
}

rlrun::Failure read(Failure::Reader from) {
  return {static_cast<rlrun::Failure::Kind>(from.getKind()), read(from.getText()),
          std::string(view(from.getException()))};
}

std::map<std::string, double> read(capnp::List<Resources::Amount>::Reader from) {
  std::map<std::string, double> amounts;
  for (const auto entry : from) amounts[read(entry.getName())] = entry.getAmount();
  return amounts;
}

rlrun::Resources read(Resources::Reader from) {
  return {from.getCpus(), from.getGpus(), from.getMemory(), read(from.getCustom())};
}

rlrun::Node read(Node::Reader from) {
  return {read(from.getHostname()), read(from.getResources()), read(from.getLabels()), from.getId(),
          read(from.getAddress())};
}

placement::Request read(Request::Reader from) {
  return {read(from.getResources()),
          {NodeId{from.getNode()}, read(from.getLabels())},
          placement::RequestId{from.getGroup()},
          from.getBundle(),
          NodeId{from.getPreferred()}};
}

placement::GroupRequest read(Reserve::Reader from) {
  placement::GroupRequest request{{},
                                  static_cast<Placement>(from.getStrategy()),
                                  {NodeId{from.getNode()}, read(from.getLabels())}};
  for (const auto bundle : from.getBundles()) request.bundles.push_back(read(bundle));
  return request;
}

placement::NodeResources read(Join::Reader from) {
  placement::NodeResources offer{read(from.getNode()),
                                 {},
                                 read(from.getNetworkSwitch()),
                                 read(from.getPool()),
                                 from.getOnlyByName()};
  for (const auto gpu : from.getGpus()) {
    offer.gpus.push_back({read(gpu.getKey()), read(gpu.getValue())});
  }
  return offer;
}

void write(capnp::List<capnp::Text>::Builder to, const std::vector<std::string>& from) {
  for (unsigned i = 0; i < from.size(); ++i) to.set(i, text(from[i]));
}

void write(capnp::List<Pair>::Builder to, const std::map<std::string, std::string>& from) {
  unsigned i = 0;
  for (const auto& [key, value] : from) {
    to[i].setKey(text(key));
    to[i++].setValue(text(value));
  }
}

std::vector<rlrun::CallId> read(capnp::List<CallId>::Reader from) {
  std::vector<rlrun::CallId> calls;
  for (const auto call : from) calls.push_back({ClientId{call.getCaller()}, call.getRequest()});
  return calls;
}

void write(capnp::List<CallId>::Builder to, const std::vector<rlrun::CallId>& from) {
  for (unsigned i = 0; i < from.size(); ++i) {
    to[i].setCaller(raw(from[i].caller));
    to[i].setRequest(from[i].request);
  }
}

void write(Reserve::Builder to, const placement::GroupRequest& from) {
  to.setStrategy(static_cast<Reserve::Strategy>(from.strategy));
  to.setNode(raw(from.filter.node));
  write(to.initLabels(from.filter.labels.size()), from.filter.labels);
  auto bundles = to.initBundles(from.bundles.size());
  for (unsigned i = 0; i < bundles.size(); ++i) write(bundles[i], from.bundles[i]);
}

void write(Address::Builder to, const rlrun::Address& from) {
  to.setMachine(text(from.machine));
  to.setSocket(text(from.socket));
  to.setHost(text(from.host));
  to.setPort(from.port);
}

void write(Failure::Builder to, const rlrun::Failure& from) {
  to.setKind(static_cast<std::uint8_t>(from.kind));
  to.setText(text(from.text));
  if (!from.exception.empty()) to.setException(wire::data(from.exception));
}

void write(Resources::Builder to, const rlrun::Resources& from) {
  to.setCpus(from.cpus);
  to.setGpus(from.gpus);
  to.setMemory(from.memory);
  write(to.initCustom(from.custom.size()), from.custom);
}

void write(capnp::List<Resources::Amount>::Builder to, const std::map<std::string, double>& from) {
  for (unsigned i = 0; const auto& [name, amount] : from) {
    to[i].setName(text(name));
    to[i++].setAmount(amount);
  }
}

void write(Node::Builder to, const rlrun::Node& from) {
  to.setId(from.id);
  to.setHostname(text(from.hostname));
  to.setAddress(text(from.address));
  write(to.initResources(), from.resources);
  write(to.initLabels(from.labels.size()), from.labels);
}

void write(Request::Builder to, const placement::Request& from) {
  write(to.initResources(), from.resources);
  to.setNode(raw(from.filter.node));
  write(to.initLabels(from.filter.labels.size()), from.filter.labels);
  to.setGroup(raw(from.group));
  to.setBundle(from.bundle);
  to.setPreferred(raw(from.preferred));
}

void write(Join::Builder to, const placement::NodeResources& from) {
  write(to.initNode(), from.node);
  to.setNetworkSwitch(text(from.network_switch));
  to.setPool(text(from.pool));
  to.setOnlyByName(from.only_by_name);
  auto gpus = to.initGpus(from.gpus.size());
  for (unsigned i = 0; i < gpus.size(); ++i) {
    gpus[i].setKey(text(from.gpus[i].id));
    gpus[i].setValue(text(from.gpus[i].place));
  }
}

std::vector<ObjectId> objects_in(Value::Reader value) {
  std::vector<ObjectId> objects;
  if (value.getObject() != 0) objects.push_back(ObjectId{value.getObject()});
  for (const auto ref : value.getRefs()) {
    if (!ref.isValue()) continue;
    const auto inner = objects_in(ref.getValue());
    objects.insert(objects.end(), inner.begin(), inner.end());
  }
  return objects;
}

std::vector<ObjectId> objects_in(Snapshot::Reader snapshot) {
  std::vector<ObjectId> objects = objects_in(snapshot.getState());
  for (const auto caller : snapshot.getCallers()) {
    for (const auto answer : caller.getAnswers()) {
      if (!answer.isValue()) continue;
      const std::vector<ObjectId> more = objects_in(answer.getValue());
      objects.insert(objects.end(), more.begin(), more.end());
    }
  }
  return objects;
}

Kept<Message> failure_message(const rlrun::Failure& failure) {
  return build<Message>([&](Builder message) { write(message.initFailure(), failure); });
}

}  // namespace wire
}  // namespace rlrun

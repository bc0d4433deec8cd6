// Conversions between the Cap'n Proto types and plain C++ ones.
#pragma once

#include <rlrun/resources.hpp>

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/failure.hpp"
#include "base/ids.hpp"
#include "placement/node_resources.hpp"
#include "placement/request.hpp"
#include "runtime/wire/frame.hpp"

namespace rlrun {

/// The address at which a process accepts connections. Its wire format is in common.capnp.
struct Address {
  std::string machine{};
  std::string socket{};
  std::string host{};
  std::uint16_t port = 0;

  /// Returns HOST:PORT, with an IPv6 address in brackets.
  [[nodiscard]] std::string host_and_port() const;
};

/// The id of a call: its caller and that caller's request number.
struct CallId {
  ClientId caller{};
  std::uint64_t request = 0;

  auto operator<=>(const CallId&) const = default;
};

namespace wire {

inline capnp::Text::Reader text(const std::string& from) { return {from.c_str(), from.size()}; }
inline capnp::Data::Reader data(std::string_view from) {
  return {reinterpret_cast<const capnp::byte*>(from.data()), from.size()};
}
inline std::string_view view(capnp::Data::Reader from) {
  return {reinterpret_cast<const char*>(from.begin()), from.size()};
}

inline std::string read(capnp::Text::Reader from) { return {from.cStr(), from.size()}; }
std::vector<std::string> read(capnp::List<capnp::Text>::Reader from);
std::map<std::string, std::string> read(capnp::List<Pair>::Reader from);
std::map<std::string, double> read(capnp::List<Resources::Amount>::Reader from);
rlrun::Address read(Address::Reader from);
rlrun::Failure read(Failure::Reader from);
rlrun::Resources read(Resources::Reader from);
rlrun::Node read(Node::Reader from);
placement::Request read(Request::Reader from);
placement::GroupRequest read(Reserve::Reader from);
placement::NodeResources read(Join::Reader from);
std::vector<rlrun::CallId> read(capnp::List<CallId>::Reader from);

/// The overloads that write a Cap'n Proto list do not resize it: the destination must already have
/// as many elements as the source.
void write(capnp::List<capnp::Text>::Builder to, const std::vector<std::string>& from);
void write(capnp::List<Pair>::Builder to, const std::map<std::string, std::string>& from);
void write(capnp::List<Resources::Amount>::Builder to, const std::map<std::string, double>& from);
void write(capnp::List<CallId>::Builder to, const std::vector<rlrun::CallId>& from);
void write(Address::Builder to, const rlrun::Address& from);
void write(Failure::Builder to, const rlrun::Failure& from);
void write(Resources::Builder to, const rlrun::Resources& from);
void write(Node::Builder to, const rlrun::Node& from);
void write(Request::Builder to, const placement::Request& from);
void write(Reserve::Builder to, const placement::GroupRequest& from);
void write(Join::Builder to, const placement::NodeResources& from);

/// Returns a method's name as messages give it: "add" for "Counter::add".
inline std::string without_class(const std::string& method) {
  return method.substr(method.rfind(':') + 1);
}

template <class Ids>
void write(capnp::List<std::uint64_t>::Builder to, const Ids& from) {
  unsigned index = 0;
  for (const auto id : from) to.set(index++, raw(id));
}

template <class Id>
std::vector<Id> read_ids(capnp::List<std::uint64_t>::Reader from) {
  std::vector<Id> ids;
  ids.reserve(from.size());
  for (const std::uint64_t id : from) ids.push_back(Id{id});
  return ids;
}

/// Returns every stored object that `value` refers to, at any depth.
std::vector<ObjectId> objects_in(Value::Reader value);
std::vector<ObjectId> objects_in(Snapshot::Reader snapshot);

/// Builds an error reply locally, for a request that the peer will never answer.
Kept<Message> failure_message(const rlrun::Failure& failure);

}  // namespace wire
}  // namespace rlrun

#include "launchers/ssh/remote_node_spec.hpp"

#include <boost/json.hpp>

namespace rlrun::ssh {
namespace {

namespace json = boost::json;

/// Calls `visit` on each field of the node spec that is serialized.
void for_each_field(auto& spec, const auto& visit) {
  auto& launch = spec.launch;
  const auto all = [&](auto&... fields) { (visit(fields), ...); };
  all(spec.token, spec.identity, spec.own_address, launch.address, launch.offer.cpus,
      launch.offer.gpus, launch.offer.custom, launch.offer.labels, launch.store_bytes,
      launch.spill_folder, launch.interface, launch.trusted_network, launch.untrusted_network,
      launch.node_timeout, launch.join_timeout, launch.pool);
}

json::value pack(const auto& field) { return json::value_from(field); }
json::value pack(const std::filesystem::path& field) { return pack(field.string()); }
json::value pack(const Duration& field) { return field.count(); }

template <class Field>
void unpack(const json::value& from, Field& field) {
  field = json::value_to<Field>(from);
}
void unpack(const json::value& from, std::filesystem::path& field) {
  field = from.as_string().c_str();
}
void unpack(const json::value& from, Duration& field) { field = Duration(from.as_int64()); }

}  // namespace

Duration RemoteNodeSpec::patience() const {
  return launch.node_timeout == Duration::zero() ? forever
                                                 : launch.node_timeout + 2 * kBeatInterval;
}

std::string line_of(const RemoteNodeSpec& spec) {
  json::array fields;
  for_each_field(spec, [&](const auto& field) { fields.push_back(pack(field)); });
  return json::serialize(fields) + "\n";
}

RemoteNodeSpec parse_spec(const std::string& line) {
  const json::value fields = json::parse(line);
  RemoteNodeSpec spec;
  std::size_t index = 0;
  for_each_field(spec, [&](auto& field) { unpack(fields.at(index++), field); });
  return spec;
}

}  // namespace rlrun::ssh

// The JSON that a remote head's record and its plan have in common.
#pragma once

#include <boost/json.hpp>

#include "base/os/files.hpp"
#include "launchers/remote/connection.hpp"

namespace rlrun::remote {

namespace json = boost::json;

/// Paths and arguments need not be UTF-8.
inline json::value read_json(const std::filesystem::path& path) {
  json::parse_options options;
  options.allow_invalid_utf8 = true;
  return json::parse(read_file(path), {}, options);
}

inline std::string text_at(const json::value& object, const char* key) {
  return json::value_to<std::string>(object.at(key));
}

inline Words words_at(const json::value& object, const char* key) {
  return json::value_to<Words>(object.at(key));
}

inline json::object to_json(const Connection& connection) {
  return {{"host", connection.host.name},
          {"user", connection.host.user},
          {"port", connection.host.port},
          {"options", json::value_from(connection.options)}};
}

inline Connection connection_in(const json::value& from) {
  return {
      {text_at(from, "host"), text_at(from, "user"), from.at("port").to_number<std::uint16_t>()},
      words_at(from, "options")};
}

}  // namespace rlrun::remote

// A short alias for Boost.JSON, and a reader for JSON files that a user may have edited.
#pragma once

#include <rlrun/errors.hpp>

#include <boost/json.hpp>

#include "base/os/files.hpp"
#include "base/text.hpp"

namespace rlrun::rl {

namespace json = boost::json;

inline json::object read_json_object(const std::filesystem::path& path) {
  json::error_code error;
  json::value value = json::parse(without_mark(read_file(path)), error);
  if (!value.is_object())
    throw Error(path.string() + " is not a JSON object in UTF-8" +
                (error ? ": " + error.message() : ""));
  return std::move(value.get_object());
}

}  // namespace rlrun::rl

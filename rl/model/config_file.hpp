#pragma once

#include <fmt/format.h>

#include <optional>

#include "rl/common/json.hpp"

namespace rlrun::rl {

/// One of a model's JSON files, such as config.json. Errors name the file, and a key whose value is
/// null counts as absent.
struct ConfigFile {
  std::string file;
  json::object keys;

  template <class T>
  [[nodiscard]] T get(const char* key, std::optional<T> otherwise = {}) const {
    const json::value* value = keys.if_contains(key);
    if (value == nullptr || value->is_null()) {
      if (otherwise) return *otherwise;
      refuse(fmt::format("it has no '{}'", key));
    }
    try {
      return json::value_to<T>(*value);
    } catch (const std::exception&) {
      refuse(fmt::format("its '{}' cannot be {}", key, json::serialize(*value).substr(0, 200)));
    }
  }

  [[nodiscard]] std::int64_t size(const char* key, std::int64_t most,
                                  std::optional<std::int64_t> otherwise = {}) const {
    const auto value = get<std::int64_t>(key, otherwise);
    if (value < 1 || value > most) refuse(fmt::format("its '{}' is not from 1 to {}", key, most));
    return value;
  }

  /// Returns the language model's part of a multimodal model's config, or else the whole.
  [[nodiscard]] ConfigFile text_part() const {
    return {file, get<json::object>("text_config", keys)};
  }

  [[nodiscard]] std::int64_t vocabulary_size() const { return size("vocab_size", 1 << 24); }

  [[noreturn]] void refuse(const std::string& why) const {
    throw Error(fmt::format("cannot use {}: {}", file, why));
  }
};

}  // namespace rlrun::rl

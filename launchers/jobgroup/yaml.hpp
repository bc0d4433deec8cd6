// `Field` wraps a value in a YAML file, so that errors can name the file, the line and the key.
#pragma once

#include <yaml-cpp/yaml.h>

#include <map>
#include <string>
#include <vector>

namespace rlrun::jobgroup {

struct Field {
  std::string file{};
  int line = 0;
  std::string key{};
  YAML::Node node{};  ///< Null if the key is absent, or has no value.

  /// Parses `text`, and returns its non-empty documents. Throws if they would be longer than
  /// `limit` bytes with their aliases expanded.
  static std::vector<Field> documents(const std::string& text, const std::string& file,
                                      std::size_t limit);

  explicit operator bool() const { return !node.IsNull(); }
  [[nodiscard]] std::string text() const;
  [[nodiscard]] int whole_number(int least, int most) const;
  /// Returns a sequence's items. A single value counts as a list of one.
  [[nodiscard]] std::vector<Field> list() const;
  /// Returns a map's entries, including those that the merge key `<<` brings in.
  [[nodiscard]] std::map<std::string, Field> entries(int depth = 0) const;
  [[nodiscard]] Field operator[](const std::string& name) const;
  /// Throws if the map has a key that is not in `names`, and suggests the nearest one.
  void allow_only(const std::vector<std::string>& names) const;

  [[noreturn]] void reject(const std::string& problem) const;
};

}  // namespace rlrun::jobgroup

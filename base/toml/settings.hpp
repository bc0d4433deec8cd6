// Typed reading of TOML files, with errors that name the file and the line.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace rlrun {

/// Returns whether `key` is `path`, or lies in the table or list of tables at `path`.
bool is_at(const std::string& key, const std::string& path);

/// Settings merged from TOML files and command-line assignments. Keys are paths such as
/// "model.name" or "env[0].id". Each `read` leaves `value` as it is when the key is absent, and
/// throws when it has another type or is out of range.
class Settings {
 public:
  Settings();
  ~Settings();

  /// Merges in a TOML file. Later files and assignments override earlier ones, key by key.
  void merge_file(const std::filesystem::path& path);
  /// Merges in TOML text. `file` is its name in error messages.
  void merge_text(const std::string& text, const std::string& file);
  /// Applies an `assignment` of the form KEY=VALUE. A string value needs no quotes.
  void assign(const std::string& assignment);

  /// Applies an assignment of the form KEY=VALUE as a default: it has no effect if the key is
  /// already set.
  void suggest(const std::string& assignment);
  /// Sets `key` to the string `text`, even if it looks like a number or another TOML value.
  void assign_text(const std::string& key, const std::string& text);
  /// Makes the key or table `from` an alias of `to`. Throws if one file sets both names to
  /// different values.
  void rename(const std::string& from, const std::string& to);
  /// Removes a key or a table.
  void drop(const std::string& path);

  /// Returns `path` itself if it names a key, or all keys nested under it if it names a table. An
  /// empty path returns every key.
  [[nodiscard]] std::vector<std::string> keys_at(const std::string& path) const;
  [[nodiscard]] bool has(const std::string& key) const;
  /// Returns whether `path` is a table, even one without keys.
  [[nodiscard]] bool has_table(const std::string& path) const;
  /// Returns a list's elements, or a single value, each as a literal that `assign` accepts. Returns
  /// none if the key is absent.
  [[nodiscard]] std::vector<std::string> literals_of(const std::string& key) const;
  /// Returns the names of the keys and tables directly in `table`. Throws if a name has anything
  /// but letters, digits, '-' and '_'.
  [[nodiscard]] std::vector<std::string> names_in(const std::string& table) const;

  void read(const std::string& key, bool& value);
  /// Reads a list of strings. A single string counts as a list of one.
  void read(const std::string& key, std::vector<std::string>& value);
  void read(const std::string& key, std::string& value);
  void read(const std::string& key, std::int64_t& value, std::int64_t least, std::int64_t most);
  void read(const std::string& key, double& value, double least, double most);
  /// Returns the key's value, or each element if it is a list, as a TOML literal. It also marks the
  /// key as read, so that it is not reported as unknown.
  std::vector<std::string> read_literals(const std::string& key);

  /// Returns everything in `table`, whatever its keys and types, as a JSON object.
  std::string read_json(const std::string& table);
  /// Replaces the value that is reported in the resolved settings for `key`, which must already
  /// have been read.
  void restate(const std::string& key, const std::string& value);
  void restate(const std::string& key, const std::vector<std::string>& value);

  /// Reads an enum by name. `names` lists its values in order.
  template <class Choice>
  void read(const std::string& key, Choice& value, const std::vector<std::string>& names) {
    value = static_cast<Choice>(read_choice(key, static_cast<std::size_t>(value), names));
  }

  /// Throws an error about `key`, with a message of the form "FILE:LINE: 'KEY' PROBLEM".
  [[noreturn]] void reject(const std::string& key, const std::string& problem) const;
  /// Throws for a key that no `read` asked for, and suggests the most similar key that was read.
  void reject_unknown_keys() const;

  /// Returns the resolved settings as TOML: the final value of each key that the program has read.
  /// If given, the predicate `wanted` selects the keys to include.
  [[nodiscard]] std::string resolved(
      const std::function<bool(const std::string&)>& wanted = {}) const;
  /// Returns the final value of each key that the program has read, as a string for comparison:
  /// different values always give different strings.
  [[nodiscard]] const std::map<std::string, std::string>& values() const;

 private:
  std::size_t read_choice(const std::string& key, std::size_t index,
                          const std::vector<std::string>& names);

  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace rlrun

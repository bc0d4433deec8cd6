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

/// Whether `key` is `path`, or lies in that table or list of tables.
bool is_at(const std::string& key, const std::string& path);

/// Keys are paths such as "model.name" or "env[0].id". Each `read` leaves `value` as it is when
/// the key is absent, and throws when it has another type or is out of range.
class Settings {
 public:
  Settings();
  ~Settings();

  /// Later files and assignments override earlier ones, key by key.
  void merge_file(const std::filesystem::path& path);
  /// `file` is what errors call it.
  void merge_text(const std::string& text, const std::string& file);
  /// `assignment` is KEY=VALUE. A text needs no quotes.
  void assign(const std::string& assignment);

  /// The same, unless the key has a value.
  void suggest(const std::string& assignment);
  /// Whatever `text` looks like, it stays as it is.
  void assign_text(const std::string& key, const std::string& text);
  /// Takes `from`, a key or a table, as another spelling of `to`. Throws if one file has both, with
  /// different values.
  void rename(const std::string& from, const std::string& to);
  /// Forgets a key or a table.
  void drop(const std::string& path);

  /// That key, or all in that table and below it. The empty path is the whole file's.
  [[nodiscard]] std::vector<std::string> keys_at(const std::string& path) const;
  [[nodiscard]] bool has(const std::string& key) const;
  /// A list's elements, or a lone value, each as `assign` takes it. Empty if the key is absent.
  [[nodiscard]] std::vector<std::string> literals_of(const std::string& key) const;
  /// Of the keys and tables in `table`. It rejects a name that is not letters, digits, '-' and '_'.
  [[nodiscard]] std::vector<std::string> names_in(const std::string& table) const;

  void read(const std::string& key, bool& value);
  /// A lone text stands for a list of one.
  void read(const std::string& key, std::vector<std::string>& value);
  void read(const std::string& key, std::string& value);
  void read(const std::string& key, std::int64_t& value, std::int64_t least, std::int64_t most);
  void read(const std::string& key, double& value, double least, double most);
  /// As `literals_of`, and the key counts as read.
  std::vector<std::string> read_literals(const std::string& key);

  /// All that is in `table`, whatever its keys and types, as a JSON object.
  std::string read_json(const std::string& table);
  /// Changes what `resolved` and `values` say of a key that has been read.
  void restate(const std::string& key, const std::string& value);
  void restate(const std::string& key, const std::vector<std::string>& value);

  /// For an enum, whose values have these `names` in their order.
  template <class Choice>
  void read(const std::string& key, Choice& value, const std::vector<std::string>& names) {
    value = static_cast<Choice>(read_choice(key, static_cast<std::size_t>(value), names));
  }

  /// Throws "FILE:LINE: 'KEY' PROBLEM".
  [[noreturn]] void reject(const std::string& key, const std::string& problem) const;
  /// Throws for a key that no `read` asked for, and names the nearest one that was.
  void reject_unknown_keys() const;

  /// Every key that was read and is `wanted`, with the value that it ended up with, as TOML.
  [[nodiscard]] std::string resolved(
      const std::function<bool(const std::string&)>& wanted = {}) const;
  /// The same by key, each value as a text that is equal only if the value is.
  [[nodiscard]] const std::map<std::string, std::string>& values() const;

 private:
  std::size_t read_choice(const std::string& key, std::size_t index,
                          const std::vector<std::string>& names);

  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace rlrun

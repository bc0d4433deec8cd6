// Typed reading of TOML files, with errors that name the file and the line.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

namespace rlrun {

/// Keys are paths such as "model.name" or "env[0].id". Each `read` leaves `value` as it is when
/// the key is absent, and throws when it has another type or is out of range.
class Settings {
 public:
  Settings();
  ~Settings();

  /// Later files and assignments override earlier ones, key by key.
  void merge_file(const std::filesystem::path& path);
  /// `assignment` is KEY=VALUE. A text needs no quotes.
  void assign(const std::string& assignment);

  void read(const std::string& key, bool& value);
  void read(const std::string& key, std::string& value);
  void read(const std::string& key, std::int64_t& value, std::int64_t least, std::int64_t most);
  void read(const std::string& key, double& value, double least, double most);

  /// Throws "FILE:LINE: 'KEY' PROBLEM".
  [[noreturn]] void reject(const std::string& key, const std::string& problem) const;
  /// Throws for a key that no `read` asked for, and names the nearest one that was.
  void reject_unknown_keys() const;

  /// Every key that was read, with the value that it ended up with, as TOML.
  [[nodiscard]] std::string resolved() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace rlrun

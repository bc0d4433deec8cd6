// Stores the head's journal, from which a restarted head recovers its state, in SQLite.
//
// 1. It has one row for each current record, so its size follows the cluster's state and not its
//    history.
// 2. It must survive a crash of the head's process, but not of the head's node (guarantee S6), so
//    it never waits for fsync.
#pragma once

#include <filesystem>
#include <memory>

#include "runtime/head/journal/storage.hpp"

struct sqlite3;
struct sqlite3_stmt;

namespace rlrun::head {

/// A `JournalStorage` in an SQLite file. On failure its functions throw an `Error` that names the
/// file.
class SqliteStorage final : public JournalStorage {
 public:
  static constexpr int kFormat = 1;

  /// Opens the database, and creates it if it does not exist.
  explicit SqliteStorage(std::filesystem::path path);

  std::vector<Row> read() override;
  void write(const std::vector<Row>& rows) override;

 private:
  using Statement = std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>;

  void reserve_room();
  int checked(int result);
  void execute(const std::string& sql);
  Statement prepare(const char* sql);
  void run(const Statement& statement);

  std::filesystem::path path_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> database_;
  Statement replace_{nullptr, nullptr};
  Statement erase_{nullptr, nullptr};
};

}  // namespace rlrun::head

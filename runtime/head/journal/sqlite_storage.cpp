#include "runtime/head/journal/sqlite_storage.hpp"

#include <rlrun/errors.hpp>

#include <fmt/format.h>
#include <sqlite3.h>

namespace rlrun::head {
namespace {

/// These settings keep the files small: freed pages are removed from the database at once, and the
/// WAL is checkpointed at 500 pages.
constexpr const char* kSettings =
    "PRAGMA locking_mode = EXCLUSIVE; PRAGMA synchronous = OFF; PRAGMA auto_vacuum = FULL;"
    "PRAGMA journal_mode = WAL; PRAGMA wal_autocheckpoint = 500;"
    "PRAGMA journal_size_limit = 4194304;";
/// The database and its WAL are preallocated in chunks of this size, so a journal of the usual size
/// keeps working when other programs fill the disk.
constexpr int kRoomBytes = 4 << 20;
constexpr const char* kTable =
    "CREATE TABLE records (kind INTEGER, id INTEGER, record BLOB NOT NULL, PRIMARY KEY (kind, id))";

}  // namespace

SqliteStorage::SqliteStorage(std::filesystem::path path)
    : path_(std::move(path)), database_(nullptr, sqlite3_close_v2) {
  sqlite3* opened = nullptr;
  const int result = sqlite3_open(path_.c_str(), &opened);
  database_.reset(opened);
  checked(result);
  execute(kSettings);

  const int format = [&] {
    const Statement query = prepare("PRAGMA user_version");
    checked(sqlite3_step(query.get()));
    return sqlite3_column_int(query.get(), 0);
  }();
  if (format == 0) {
    execute(fmt::format("BEGIN; {}; PRAGMA user_version = {}; COMMIT", kTable, kFormat));
  } else if (format != kFormat) {
    throw Error(fmt::format("the journal {} has format {}, and this rlrun reads up to {}",
                            path_.string(), format, kFormat));
  }
  replace_ = prepare("REPLACE INTO records VALUES (?, ?, ?)");
  erase_ = prepare("DELETE FROM records WHERE kind = ? AND id = ?");
  reserve_room();
}

void SqliteStorage::reserve_room() {
  for (const int which : {SQLITE_FCNTL_FILE_POINTER, SQLITE_FCNTL_JOURNAL_POINTER}) {
    sqlite3_file* file = nullptr;
    checked(sqlite3_file_control(database_.get(), "main", which, static_cast<void*>(&file)));
    int step = kRoomBytes;
    sqlite3_int64 size = kRoomBytes;
    // Errors are ignored: a disk too full to preallocate may still have room for the journal.
    file->pMethods->xFileControl(file, SQLITE_FCNTL_CHUNK_SIZE, &step);
    file->pMethods->xFileControl(file, SQLITE_FCNTL_SIZE_HINT, &size);
  }
}

std::vector<JournalStorage::Row> SqliteStorage::read() {
  std::vector<Row> rows;
  const Statement query = prepare("SELECT kind, id, record FROM records");
  while (checked(sqlite3_step(query.get())) == SQLITE_ROW) {
    const auto* bytes = static_cast<const char*>(sqlite3_column_blob(query.get(), 2));
    rows.push_back({static_cast<std::uint16_t>(sqlite3_column_int(query.get(), 0)),
                    static_cast<std::uint64_t>(sqlite3_column_int64(query.get(), 1)),
                    {bytes, bytes + sqlite3_column_bytes(query.get(), 2)}});
  }
  return rows;
}

void SqliteStorage::write(const std::vector<Row>& rows) {
  execute("BEGIN");
  for (const Row& row : rows) {
    const Statement& statement = row.bytes.empty() ? erase_ : replace_;
    sqlite3_bind_int(statement.get(), 1, row.kind);
    sqlite3_bind_int64(statement.get(), 2, static_cast<sqlite3_int64>(row.id));
    if (!row.bytes.empty()) {
      checked(sqlite3_bind_blob64(statement.get(), 3, row.bytes.data(), row.bytes.size(),
                                  SQLITE_STATIC));
    }
    run(statement);
  }
  execute("COMMIT");
}

int SqliteStorage::checked(int result) {
  if (result == SQLITE_OK || result == SQLITE_ROW || result == SQLITE_DONE) return result;
  throw Error(fmt::format("cannot use the journal {}: {}; TMPDIR chooses its disk", path_.string(),
                          sqlite3_errmsg(database_.get())));
}

void SqliteStorage::execute(const std::string& sql) {
  checked(sqlite3_exec(database_.get(), sql.c_str(), nullptr, nullptr, nullptr));
}

SqliteStorage::Statement SqliteStorage::prepare(const char* sql) {
  sqlite3_stmt* statement = nullptr;
  checked(sqlite3_prepare_v2(database_.get(), sql, -1, &statement, nullptr));
  return {statement, sqlite3_finalize};
}

void SqliteStorage::run(const Statement& statement) {
  checked(sqlite3_step(statement.get()));
  sqlite3_reset(statement.get());
}

}  // namespace rlrun::head

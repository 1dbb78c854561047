#include "daemons/store/sqlite.hpp"

#include <fmt/core.h>
#include <sqlite3.h>

#include "daemons/store/records.hpp"

namespace berth {
namespace {

void check(sqlite3* connection, int result) {
  if (result == SQLITE_OK || result == SQLITE_ROW || result == SQLITE_DONE) {
    return;
  }
  const int cause = result == SQLITE_IOERR || result == SQLITE_CANTOPEN ? sqlite3_system_errno(connection) : 0;
  throw StorageFailure(fmt::format("{}{}", sqlite3_errmsg(connection),
                                   cause == 0 ? "" : fmt::format(" ({})", std::generic_category().message(cause))));
}

}  // namespace

Rows::Rows(sqlite3_stmt* statement) : statement_(statement, sqlite3_reset) {}

void Rows::bind(int place, int64_t number) { sqlite3_bind_int64(statement_.get(), place, number); }

void Rows::bind(int place, std::string_view bytes) {
  sqlite3_bind_blob64(statement_.get(), place, bytes.empty() ? "" : bytes.data(), bytes.size(), SQLITE_STATIC);
}

bool Rows::next() {
  const int result = sqlite3_step(statement_.get());
  check(sqlite3_db_handle(statement_.get()), result);
  return result == SQLITE_ROW;
}

int64_t Rows::number(int column) const { return sqlite3_column_int64(statement_.get(), column); }

std::string_view Rows::bytes(int column) const {
  const auto* start = static_cast<const char*>(sqlite3_column_blob(statement_.get(), column));
  return {start, static_cast<size_t>(sqlite3_column_bytes(statement_.get(), column))};
}

Sqlite::Sqlite(const std::string& path) : connection_(nullptr, sqlite3_close) {
  sqlite3* connection = nullptr;
  const int result = sqlite3_open_v2(path.c_str(), &connection,
                                     SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, nullptr);
  connection_.reset(connection);
  check(connection, result);
}

sqlite3_stmt* Sqlite::prepare(const char* sql) {
  auto known = statements_.find(sql);
  if (known == statements_.end()) {
    sqlite3_stmt* statement = nullptr;
    check(connection_.get(),
          sqlite3_prepare_v3(connection_.get(), sql, -1, SQLITE_PREPARE_PERSISTENT, &statement, nullptr));
    known = statements_.try_emplace(sql, statement, sqlite3_finalize).first;
  }
  return known->second.get();
}

void Sqlite::runScript(const char* sql) {
  check(connection_.get(), sqlite3_exec(connection_.get(), sql, nullptr, nullptr, nullptr));
}

int Sqlite::changedRows() const { return sqlite3_changes(connection_.get()); }

bool Sqlite::isInTransaction() const { return sqlite3_get_autocommit(connection_.get()) == 0; }

// To SQLite, a log of zeros is an empty one. Commits into a file that is already long enough also sync faster.
void Sqlite::wipeLog() {
  constexpr int64_t kUsualSize = int64_t{4200} << 10;  // a little over the 1,000 pages at which it starts again
  sqlite3_file* file = nullptr;
  if (sqlite3_wal_checkpoint_v2(connection_.get(), nullptr, SQLITE_CHECKPOINT_TRUNCATE, nullptr, nullptr) !=
          SQLITE_OK ||
      sqlite3_file_control(connection_.get(), nullptr, SQLITE_FCNTL_JOURNAL_POINTER, static_cast<void*>(&file)) !=
          SQLITE_OK ||
      file == nullptr || file->pMethods == nullptr) {
    return;
  }
  const std::string zeros(size_t{1} << 16, '\0');
  for (int64_t at = 0; at < kUsualSize; at += std::ssize(zeros)) {
    file->pMethods->xWrite(file, zeros.data(), static_cast<int>(zeros.size()), at);
  }
  file->pMethods->xSync(file, SQLITE_SYNC_NORMAL);
}

}  // namespace berth

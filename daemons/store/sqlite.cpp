#include <fmt/core.h>
#include <sqlite3.h>

#include <map>

#include "common/file.hpp"
#include "daemons/store/records.hpp"
#include "daemons/store/sql.hpp"

namespace berth {
namespace {

constexpr int kMillisecondsToWait = 2000;  // for a backup's brief locks

void check(sqlite3* connection, int result) {
  if (result == SQLITE_OK || result == SQLITE_ROW || result == SQLITE_DONE) {
    return;
  }
  const int cause = result == SQLITE_IOERR || result == SQLITE_CANTOPEN ? sqlite3_system_errno(connection) : 0;
  throw StorageFailure(fmt::format("{}{}", sqlite3_errmsg(connection),
                                   cause == 0 ? "" : fmt::format(" ({})", std::generic_category().message(cause))));
}

class SqliteCursor final : public Cursor {
 public:
  SqliteCursor(sqlite3_stmt* statement, std::span<const SqlValue> values) : statement_(statement, sqlite3_reset) {
    int place = 0;
    for (const SqlValue& value : values) {
      if (const auto* bytes = std::get_if<std::string_view>(&value)) {
        sqlite3_bind_blob64(statement, ++place, bytes->empty() ? "" : bytes->data(), bytes->size(), SQLITE_STATIC);
      } else {
        sqlite3_bind_int64(statement, ++place, std::get<int64_t>(value));
      }
    }
  }

  bool next() override {
    const int result = sqlite3_step(statement_.get());
    check(sqlite3_db_handle(statement_.get()), result);
    return result == SQLITE_ROW;
  }

  [[nodiscard]] int columns() const override { return sqlite3_column_count(statement_.get()); }

  SqlValue value(int column) override {
    if (sqlite3_column_type(statement_.get(), column) == SQLITE_INTEGER) {
      return int64_t{sqlite3_column_int64(statement_.get(), column)};
    }
    const auto* start = static_cast<const char*>(sqlite3_column_blob(statement_.get(), column));
    return std::string_view(start, static_cast<size_t>(sqlite3_column_bytes(statement_.get(), column)));
  }

 private:
  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement_;
};

class Sqlite final : public Sql {
 public:
  explicit Sqlite(std::string path) : path_(std::move(path)), connection_(nullptr, sqlite3_close) {
    sqlite3* connection = nullptr;
    const int result = sqlite3_open_v2(path_.c_str(), &connection,
                                       SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, nullptr);
    connection_.reset(connection);
    check(connection, result);
    sqlite3_busy_timeout(connection, kMillisecondsToWait);
    runScript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON");
    sqlite3_busy_timeout(connection, 0);
  }

  Rows select(std::string_view sql, std::span<const SqlValue> values) override {
    return Rows(std::make_unique<SqliteCursor>(prepare(sql), values));
  }

  void change(std::string_view sql, std::span<const SqlValue> values) override {
    SqliteCursor(prepare(sql), values).next();
  }

  void runScript(const std::string& sql) override {
    check(connection_.get(), sqlite3_exec(connection_.get(), sql.c_str(), nullptr, nullptr, nullptr));
  }

  void begin(Access access) override { run(access == Access::kWrite ? "BEGIN IMMEDIATE" : "BEGIN"); }
  [[nodiscard]] bool isInTransaction() const override { return sqlite3_get_autocommit(connection_.get()) == 0; }
  void commit() override { run("COMMIT"); }
  void rollBack() override { run("ROLLBACK"); }

  size_t format() override {
    Rows row = query("PRAGMA user_version");
    return row.next() ? static_cast<size_t>(row.number(0)) : 0;
  }

  void setFormat(size_t format) override { runScript(fmt::format("PRAGMA user_version = {}", format)); }

  void keepCopy(const std::string& label) override {
    const fs::path copy = path_ + "." + label;
    const std::string draft = copy.native() + "~";
    fs::remove(draft);
    run("VACUUM INTO CAST(? AS TEXT)", draft);
    syncPath(draft);
    fs::rename(draft, copy);
    syncPath(fs::absolute(copy).parent_path());
  }

  // To SQLite, a log of zeros is an empty one. Commits into a file that is already long enough also sync faster.
  void wipeLog() override {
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

  [[nodiscard]] const std::string& name() const override { return path_; }

 private:
  sqlite3_stmt* prepare(std::string_view sql) {
    auto known = statements_.find(sql);
    if (known == statements_.end()) {
      sqlite3_stmt* statement = nullptr;
      check(connection_.get(), sqlite3_prepare_v3(connection_.get(), sql.data(), static_cast<int>(sql.size()),
                                                  SQLITE_PREPARE_PERSISTENT, &statement, nullptr));
      known = statements_.try_emplace(std::string(sql), statement, sqlite3_finalize).first;
    }
    return known->second.get();
  }

  std::string path_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
  std::map<std::string, std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>, std::less<>> statements_;
};

}  // namespace

std::unique_ptr<Sql> openSqlite(const std::string& path) { return std::make_unique<Sqlite>(path); }

}  // namespace berth

#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>

struct sqlite3;
struct sqlite3_stmt;

namespace berth {

// A statement that is running. Failures are thrown as StorageFailure.
class Rows {
 public:
  explicit Rows(sqlite3_stmt* statement);

  void bind(int place, int64_t number);
  void bind(int place, std::string_view bytes);

  bool next();
  [[nodiscard]] int64_t number(int column) const;
  [[nodiscard]] std::string_view bytes(int column) const;

 private:
  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement_;
};

// Statements have to suit SQLite 3.34, which Enterprise Linux 9 has. That has no RETURNING.
class Sqlite {
 public:
  explicit Sqlite(const std::string& path);

  // `sql` is a literal, and is prepared only once. Byte arguments have to outlive the rows.
  template <typename... Arguments>
  Rows query(const char* sql, const Arguments&... arguments) {
    Rows rows(prepare(sql));
    [[maybe_unused]] int place = 0;  // NOLINT(misc-const-correctness): unless there are no arguments
    (rows.bind(++place, std::conditional_t<std::is_integral_v<Arguments>, int64_t, std::string_view>(arguments)), ...);
    return rows;
  }

  template <typename... Arguments>
  void run(const char* sql, const Arguments&... arguments) {
    query(sql, arguments...).next();
  }

  void runScript(const char* sql);
  // By the last statement.
  [[nodiscard]] int changedRows() const;
  [[nodiscard]] bool isInTransaction() const;

  // Moves the write-ahead log into the database, and overwrites it with zeros.
  void wipeLog();

 private:
  sqlite3_stmt* prepare(const char* sql);

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
  std::map<const char*, std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>> statements_;
};

}  // namespace berth

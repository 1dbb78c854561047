#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <variant>

// What the job database needs of SQLite or PostgreSQL. Statements are written once, in the SQL that both have, with ?
// for a value. They have to suit SQLite 3.34, which Enterprise Linux 9 has. Failures are thrown as StorageFailure.
namespace berth {

// A number, or bytes.
using SqlValue = std::variant<int64_t, std::string_view>;

class Cursor {
 public:
  Cursor() = default;
  Cursor(const Cursor&) = delete;
  Cursor& operator=(const Cursor&) = delete;
  virtual ~Cursor() = default;

  virtual bool next() = 0;
  [[nodiscard]] virtual int columns() const = 0;
  // Bytes are good until next().
  [[nodiscard]] virtual SqlValue value(int column) = 0;
};

// A query's result. PostgreSQL sends it whole, so one that can be long needs a LIMIT.
class Rows {
 public:
  explicit Rows(std::unique_ptr<Cursor> cursor) : cursor_(std::move(cursor)) {}

  bool next() { return cursor_->next(); }
  [[nodiscard]] int columns() const { return cursor_->columns(); }
  [[nodiscard]] SqlValue value(int column) const { return cursor_->value(column); }
  [[nodiscard]] int64_t number(int column) const { return as<int64_t>(column); }
  [[nodiscard]] std::string_view bytes(int column) const { return as<std::string_view>(column); }

 private:
  // NULL, or a damaged value of the other kind, counts as zero or empty.
  template <typename Kind>
  [[nodiscard]] Kind as(int column) const {
    const SqlValue found = value(column);
    return std::holds_alternative<Kind>(found) ? std::get<Kind>(found) : Kind();
  }

  std::unique_ptr<Cursor> cursor_;
};

class Sql {
 public:
  // A writer is the only one until its transaction ends. A reader sees one moment, and holds up nobody.
  enum class Access : uint8_t { kWrite, kRead };

  Sql() = default;
  Sql(const Sql&) = delete;
  Sql& operator=(const Sql&) = delete;
  virtual ~Sql() = default;

  // Each statement is prepared only once. Byte values have to outlive the rows.
  virtual Rows select(std::string_view sql, std::span<const SqlValue> values) = 0;
  // It may be held back until the next select() or commit(), and fail only then.
  virtual void change(std::string_view sql, std::span<const SqlValue> values) = 0;
  // Several statements, with SQLite's types and no values.
  virtual void runScript(const std::string& sql) = 0;

  virtual void begin(Access access) = 0;
  [[nodiscard]] virtual bool isInTransaction() const = 0;
  // Durable when it returns.
  virtual void commit() = 0;
  virtual void rollBack() = 0;

  // Zero for an empty database.
  virtual size_t format() = 0;
  virtual void setFormat(size_t format) = 0;
  // Keeps a copy of all, beside the database, under a name that ends in `label`.
  virtual void keepCopy(const std::string& label) = 0;
  // Overwrites what the database's log still has of deleted rows, if it can.
  virtual void wipeLog() {}
  // For messages, and so with no password.
  [[nodiscard]] virtual const std::string& name() const = 0;

  template <typename... Values>
  Rows query(std::string_view sql, const Values&... values) {
    return select(sql, pack(values...));
  }

  template <typename... Values>
  void run(std::string_view sql, const Values&... values) {
    change(sql, pack(values...));
  }

 private:
  template <typename... Values>
  static std::array<SqlValue, sizeof...(Values)> pack(const Values&... values) {
    return {std::conditional_t<std::is_integral_v<Values>, int64_t, std::string_view>(values)...};
  }
};

// Makes the file if there is none.
std::unique_ptr<Sql> openSqlite(const std::string& path);

}  // namespace berth

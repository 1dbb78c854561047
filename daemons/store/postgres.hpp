#pragma once

#include <map>

#include "daemons/store/sql.hpp"

struct pg_conn;
struct pg_result;

namespace berth {

// A session with PostgreSQL 14 or later. Changes are held back, and go with the next query in one message, since the
// libpq of Enterprise Linux 9 has no pipelines.
class Postgres final : public Sql {
 public:
  // Each side ends the session once the other has been silent for `timeout` seconds. Zero is no limit.
  Postgres(const std::string& url, unsigned timeout);

  // Takes the lock that one session has at a time, and keeps until it ends. Returns false if another has it.
  bool tryToLead();

  Rows select(std::string_view sql, std::span<const SqlValue> values) override;
  void change(std::string_view sql, std::span<const SqlValue> values) override;
  void runScript(const std::string& sql) override;
  void begin(Access access) override;
  [[nodiscard]] bool isInTransaction() const override { return isInTransaction_; }
  void commit() override;
  void rollBack() override;
  size_t format() override;
  void setFormat(size_t format) override;
  void keepCopy(const std::string& label) override;
  [[nodiscard]] const std::string& name() const override { return name_; }

 private:
  using Result = std::unique_ptr<pg_result, void (*)(pg_result*)>;

  void holdBack(std::string_view sql, std::span<const SqlValue> values);
  // Returns the result of the last statement.
  Result send(int milliseconds);
  void awaitSocket(short events, int milliseconds);
  [[noreturn]] void fail();

  std::string name_;
  unsigned timeout_;
  int patience_;  // in milliseconds, as for poll()
  std::unique_ptr<pg_conn, void (*)(pg_conn*)> connection_;
  std::map<std::string, size_t, std::less<>> prepared_;
  size_t lastPrepared_ = 0;
  std::string held_;
  bool isInTransaction_ = false;
};

}  // namespace berth

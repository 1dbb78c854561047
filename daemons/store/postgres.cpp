#include "daemons/store/postgres.hpp"

#include <fmt/core.h>
#include <libpq-fe.h>
#include <poll.h>

#include <charconv>
#include <iterator>

#include "common/text.hpp"
#include "daemons/store/records.hpp"

namespace berth {
namespace {

constexpr int kOldestServer = 140000;  // the first with idle_session_timeout
constexpr int kForEver = -1;
constexpr size_t kMostHeld = size_t{256} << 10;
// From pg_type.dat, and the same in every release.
constexpr Oid kBoolean = 16;
constexpr Oid kBytes = 17;

// A lock's keys are a number of Berth's and the schema, so that clusters can share a database.
constexpr int kLeadingLock = 0x42657274;
constexpr int kWritingLock = kLeadingLock + 1;
constexpr std::string_view kSchemaKey = "(SELECT oid::int FROM pg_namespace WHERE nspname = current_schema())";

// A plan is made once, perhaps while its table is empty, so it must not count on that.
constexpr std::string_view kSessionSettings = R"(
  SET idle_session_timeout = {0}; SET idle_in_transaction_session_timeout = {0}; SET tcp_user_timeout = {0};
  SET statement_timeout = 0; SET lock_timeout = 0; SET default_transaction_isolation = 'read committed';
  SET plan_cache_mode = force_generic_plan; SET enable_seqscan = off; SET enable_bitmapscan = off; SET jit = off;
  SET standard_conforming_strings = on; SET bytea_output = hex;
  SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off';)";

// The server's time-outs miss one case: a leader that stops in the middle of reading a long answer.
constexpr std::string_view kEvictDeafLeader = R"(
  SELECT pg_terminate_backend(pid) FROM pg_stat_activity
  WHERE datname = current_database() AND wait_event = 'ClientWrite' AND query_start < now() - interval '{} s'
  AND pid IN (SELECT pid FROM pg_locks WHERE locktype = 'advisory' AND granted AND classid = {} AND objid::int = {});)";

std::string translate(std::string_view sql) {
  std::string text(sql);
  for (const auto& [sqlite, postgres] : {std::pair(" INTEGER", " BIGINT"),
                                         {" BLOB", " BYTEA"},
                                         {" WITHOUT ROWID", ""},
                                         {" INDEXED BY failures", ""},
                                         {" INDEXED BY history_of_owners", ""}}) {
    text = replaceAll(text, sqlite, postgres);
  }
  int number = 0;
  for (size_t at = text.find('?'); at != std::string::npos; at = text.find('?', at)) {
    text.replace(at, 1, fmt::format("${}", ++number));
  }
  return text;
}

std::string firstLine(const char* message) { return std::string(trim(splitFields(orEmpty(message), '\n')[0])); }

class PostgresCursor final : public Cursor {
 public:
  explicit PostgresCursor(std::unique_ptr<PGresult, void (*)(PGresult*)> result) : result_(std::move(result)) {}

  bool next() override {
    decoded_.clear();
    return ++row_ < PQntuples(result_.get());
  }

  [[nodiscard]] int columns() const override { return PQnfields(result_.get()); }

  SqlValue value(int column) override {
    const std::string_view text = PQgetvalue(result_.get(), row_, column);
    const Oid type = PQftype(result_.get(), column);
    if (type == kBytes) {
      const auto [entry, isNew] = decoded_.try_emplace(column);
      if (isNew && text.size() > 2) {
        entry->second = fromHex(text.substr(2));
      }
      return entry->second;
    }
    int64_t number = type == kBoolean && text == "t" ? 1 : 0;
    std::from_chars(text.begin(), text.end(), number);
    return number;
  }

 private:
  std::unique_ptr<PGresult, void (*)(PGresult*)> result_;
  int row_ = -1;
  std::map<int, std::string> decoded_;
};

}  // namespace

Postgres::Postgres(const std::string& url, unsigned timeout)
    : name_(withoutPassword(url)),
      timeout_(timeout),
      patience_(timeout == 0 ? kForEver : static_cast<int>(timeout) * 1000),
      connection_(nullptr, PQfinish) {
  // The URL comes last, and so can override the rest.
  const std::string wait = std::to_string(timeout == 0 ? 30 : timeout);
  const std::array<const char*, 5> keys = {"connect_timeout", "target_session_attrs", "fallback_application_name",
                                           "dbname", nullptr};
  const std::array<const char*, 5> values = {wait.c_str(), "read-write", "berth-controller", url.c_str(), nullptr};
  if (PQconninfoOption* parsed = PQconninfoParse(url.c_str(), nullptr)) {
    PQconninfoFree(parsed);
  } else {  // libpq's message would quote the password
    throw StorageFailure("the URL is not valid; write it as postgresql://USER@HOST/DATABASE?OPTION=VALUE");
  }
  connection_.reset(PQconnectdbParams(keys.data(), values.data(), 1));
  if (PQstatus(connection_.get()) != CONNECTION_OK || PQsetnonblocking(connection_.get(), 1) != 0) {
    fail();
  }
  if (const int version = PQserverVersion(connection_.get()); version < kOldestServer) {
    throw StorageFailure(fmt::format("it is PostgreSQL {}, and Berth needs 14 or later", version / 10000));
  }
  PQsetNoticeProcessor(connection_.get(), [](void*, const char*) {}, nullptr);
  held_ = fmt::format(kSessionSettings, timeout * 1000);
  if (Rows schema = query("SELECT current_schema() IS NOT NULL"); !schema.next() || schema.number(0) == 0) {
    throw StorageFailure("its user has no schema to keep tables in; make that user the database's owner");
  }
}

bool Postgres::tryToLead() {
  held_ += timeout_ == 0 ? "" : fmt::format(kEvictDeafLeader, timeout_, kLeadingLock, kSchemaKey);
  Rows row = query(fmt::format("SELECT pg_try_advisory_lock({}, {})", kLeadingLock, kSchemaKey));
  return row.next() && row.number(0) == 1;
}

// Every value becomes digits, so none can be taken for SQL.
void Postgres::holdBack(std::string_view sql, std::span<const SqlValue> values) {
  auto known = prepared_.find(sql);
  if (known == prepared_.end()) {
    known = prepared_.emplace(sql, ++lastPrepared_).first;
    held_ += fmt::format("PREPARE s{} AS {};", known->second, translate(sql));
  }
  fmt::format_to(std::back_inserter(held_), "EXECUTE s{}", known->second);
  for (const SqlValue& value : values) {
    held_ += &value == values.data() ? "('" : "','";
    const auto* bytes = std::get_if<std::string_view>(&value);
    held_ += bytes != nullptr ? "\\x" + toHex(*bytes) : std::to_string(std::get<int64_t>(value));
  }
  held_ += values.empty() ? ";" : "');";
}

Rows Postgres::select(std::string_view sql, std::span<const SqlValue> values) {
  holdBack(sql, values);
  return Rows(std::make_unique<PostgresCursor>(send(patience_)));
}

void Postgres::change(std::string_view sql, std::span<const SqlValue> values) {
  holdBack(sql, values);
  if (held_.size() > kMostHeld || !isInTransaction_) {
    send(patience_);
  }
}

void Postgres::runScript(const std::string& sql) {
  held_ += translate(sql);
  send(kForEver);
}

void Postgres::begin(Access access) {
  isInTransaction_ = true;
  if (access == Access::kRead) {
    held_ += "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;";
    return;
  }
  static const std::string lock = fmt::format("SELECT pg_advisory_xact_lock({}, {})", kWritingLock, kSchemaKey);
  held_ += "BEGIN;";
  holdBack(lock, {});
}

// After an error, the server would take COMMIT for ROLLBACK and report success.
void Postgres::commit() {
  if (PQtransactionStatus(connection_.get()) == PQTRANS_INERROR) {
    throw StorageFailure("the transaction has failed");
  }
  held_ += "COMMIT";
  send(patience_);
  isInTransaction_ = false;
}

void Postgres::rollBack() {
  prepared_.clear();
  held_ = "ROLLBACK; DEALLOCATE ALL";
  isInTransaction_ = false;
  send(patience_);
}

size_t Postgres::format() {
  if (Rows table = query("SELECT count(*) FROM pg_tables WHERE schemaname = current_schema() AND tablename = 'format'");
      !table.next() || table.number(0) == 0) {
    return 0;
  }
  Rows row = query("SELECT number FROM format");
  return row.next() ? static_cast<size_t>(row.number(0)) : 0;
}

void Postgres::setFormat(size_t format) {
  runScript(fmt::format(
      "CREATE TABLE IF NOT EXISTS format(number BIGINT); DELETE FROM format; INSERT INTO format VALUES({})", format));
}

void Postgres::keepCopy(const std::string& label) {
  runScript(fmt::format(R"(DO $$ DECLARE copy text = current_schema() || '_{}'; t text; BEGIN
    EXECUTE format('DROP SCHEMA IF EXISTS %I CASCADE; CREATE SCHEMA %1$I', copy);
    FOR t IN SELECT tablename FROM pg_tables WHERE schemaname = current_schema() LOOP
      EXECUTE format('CREATE TABLE %I.%I (LIKE %2$I INCLUDING ALL); INSERT INTO %1$I.%2$I TABLE %2$I', copy, t);
    END LOOP; END $$)",
                        label));
}

Postgres::Result Postgres::send(int milliseconds) {
  PGconn* connection = connection_.get();
  if (PQsendQuery(connection, std::exchange(held_, {}).c_str()) != 1) {
    fail();
  }
  for (int unsent = PQflush(connection); unsent != 0; unsent = PQflush(connection)) {
    unsent < 0 ? fail() : awaitSocket(POLLIN | POLLOUT, milliseconds);
  }
  Result last(nullptr, PQclear);
  std::string problem;
  while (true) {
    while (PQisBusy(connection) == 1) {
      awaitSocket(POLLIN, milliseconds);
    }
    Result next(PQgetResult(connection), PQclear);
    if (!next) {
      break;
    }
    if (PQresultStatus(next.get()) == PGRES_FATAL_ERROR && problem.empty()) {
      problem = firstLine(PQresultErrorMessage(next.get()));
    }
    last = std::move(next);
  }
  if (!problem.empty()) {
    prepared_.clear();  // some may not have been reached
    throw StorageFailure(problem);
  }
  return last;
}

void Postgres::awaitSocket(short events, int milliseconds) {
  pollfd socket{PQsocket(connection_.get()), events, 0};
  if (socket.fd >= 0 && ::poll(&socket, 1, milliseconds) == 0) {
    connection_.reset();
    throw StorageFailure(fmt::format("it has not answered for {} s", timeout_));
  }
  if (PQconsumeInput(connection_.get()) != 1) {
    fail();
  }
}

void Postgres::fail() {
  throw StorageFailure(connection_ ? firstLine(PQerrorMessage(connection_.get())) : "the connection is lost");
}

}  // namespace berth

#include "daemons/store/store.hpp"

#include <libdeflate.h>

#include "common/error.hpp"
#include "common/sha256.hpp"
#include "daemons/store/migration.hpp"

namespace berth {
namespace {

constexpr Time kHour = 3600;
constexpr Time kTokenLife = 24 * kHour;

// A `record` is an encoded message, and `crc` is its CRC-32. Many jobs have the same context, so each is kept once.
constexpr const char* kSchema = R"(
  CREATE TABLE queue(id INTEGER PRIMARY KEY, owner INTEGER, crc INTEGER, record BLOB);
  CREATE TABLE history(family INTEGER, task INTEGER, id INTEGER, restarts INTEGER, is_last INTEGER, badness INTEGER,
                       crc INTEGER, record BLOB, PRIMARY KEY(family, task, id, restarts)) WITHOUT ROWID;
  CREATE INDEX history_of_tasks ON history(id) WHERE id <> family;
  CREATE INDEX failures ON history(family, badness) WHERE is_last AND badness > 0;
  CREATE TABLE hours(hour INTEGER PRIMARY KEY, first_family INTEGER);
  CREATE TABLE payloads(family INTEGER PRIMARY KEY, context BLOB, crc INTEGER, record BLOB);
  CREATE TABLE contexts(hash BLOB PRIMARY KEY, uses INTEGER, body INTEGER) WITHOUT ROWID;
  CREATE TABLE context_bodies(id INTEGER PRIMARY KEY, record BLOB);
  CREATE TABLE tokens(token BLOB PRIMARY KEY, job INTEGER, time INTEGER) WITHOUT ROWID;
  CREATE TABLE facts(kind BLOB, name BLOB, record BLOB, PRIMARY KEY(kind, name)) WITHOUT ROWID;
)";

// One script for each format. A released one never changes.
constexpr std::array kMigrations = {kSchema};

int64_t crcOf(std::string_view bytes) { return libdeflate_crc32(0, bytes.data(), bytes.size()); }

// From the row's first two columns, `crc` and `record`.
template <typename Message>
std::optional<Message> readRecord(const Rows& row) {
  try {
    return row.number(0) == crcOf(row.bytes(1)) ? std::optional(decode<Message>(row.bytes(1))) : std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

// What became of it is unknown, so it counts as failed.
Job readEnded(const Rows& row, JobId id) {
  return readRecord<Job>(row).value_or(Job{.id = id, .state = JobState::kFailed, .reason = Reason::kDamaged});
}

int64_t badnessOf(const Job& job) {
  return job.state == JobState::kCompleted ? 0 : 1 + (job.run ? job.run->status : 0);
}

}  // namespace

Store::Store(const std::string& path) : database_(path) {
  database_.runScript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON");
  migrate(database_, path, kMigrations);
}

Sqlite& Store::writing() {
  if (!database_.isInTransaction()) {
    database_.run("BEGIN IMMEDIATE");
  }
  return database_;
}

void Store::commit() {
  if (database_.isInTransaction()) {
    database_.run("COMMIT");
  }
}

void Store::rollBack() {
  if (database_.isInTransaction()) {
    database_.run("ROLLBACK");
  }
}

// The pages stay in the file, free for other use.
void Store::probe() {
  saveFact("probe", "", std::string(size_t{1} << 19, 'x'));
  commit();
  saveFact("probe", "", "");
  commit();
  database_.run("PRAGMA wal_checkpoint(RESTART)");
}

void Store::wipe() {
  database_.wipeLog();
  needsWipe_ = false;
}

void Store::loadQueue(const std::function<void(Job)>& take) {
  for (Rows row = database_.query("SELECT crc, record, id, owner FROM queue ORDER BY id"); row.next();) {
    const auto id = static_cast<JobId>(row.number(2));
    if (std::optional<Job> job = readRecord<Job>(row); job && job->id == id) {
      take(*std::move(job));
    } else {
      const auto owner = static_cast<uint32_t>(row.number(3));
      take({.id = id,
            .name = "damaged",
            .request = Interned(Request{.user = {owner, 0, std::to_string(owner)}, .isBatch = true}),
            .hold = Reason::kDamaged,
            .note = std::string("its record in the job database is damaged; cancel it and submit it again")});
    }
  }
}

JobId Store::highestJobId() {
  Rows row = database_.query(
      "SELECT max(id) FROM (SELECT max(id) AS id FROM queue UNION ALL SELECT max(family) FROM history "
      "UNION ALL SELECT max(id) FROM history WHERE id <> family)");
  return row.next() ? static_cast<JobId>(row.number(0)) : 0;
}

void Store::saveJob(const Job& job) {
  const std::string record = encode(job);
  writing().run(
      "INSERT INTO queue VALUES(?, ?, ?, ?) ON CONFLICT(id) DO UPDATE SET crc = excluded.crc, record = excluded.record",
      job.id, job.request->user.uid, crcOf(record), record);
}

void Store::archive(const Job& job, bool isLast) {
  const std::string record = encode(job);
  const int64_t task = job.array && job.array->isOneTask() ? int64_t{job.array->lowestTask()} : -1;
  writing().run("INSERT OR REPLACE INTO history VALUES(?, ?, ?, ?, ?, ?, ?, ?)", job.family(), task, job.id,
                job.restarts, isLast, badnessOf(job), crcOf(record), record);
  database_.run(
      "INSERT INTO hours VALUES(?, ?) ON CONFLICT(hour) DO UPDATE SET first_family = excluded.first_family "
      "WHERE excluded.first_family < first_family",
      job.ended / kHour, job.family());
  if (isLast) {
    database_.run("DELETE FROM queue WHERE id = ?", job.id);
  }
}

void Store::savePayload(JobId family, const Payload& payload) {
  const std::string hash = sha256(payload.context.bytes);
  writing().run("UPDATE contexts SET uses = uses + 1 WHERE hash = ?", hash);
  if (database_.changedRows() == 0) {
    database_.run("INSERT INTO context_bodies(record) VALUES(?)", payload.context.bytes);
    database_.run("INSERT INTO contexts VALUES(?, 1, last_insert_rowid())", hash);
  }
  const std::string record = encode(Payload{payload.script, payload.arguments});
  database_.run("INSERT INTO payloads VALUES(?, ?, ?, ?)", family, hash, crcOf(record), record);
}

std::optional<Payload> Store::loadPayload(JobId family) {
  Rows row = database_.query(
      "SELECT crc, payloads.record, hash, context_bodies.record FROM payloads JOIN contexts ON hash = context "
      "JOIN context_bodies ON id = body WHERE family = ?",
      family);
  std::optional<Payload> payload =
      row.next() && sha256(row.bytes(3)) == row.bytes(2) ? readRecord<Payload>(row) : std::nullopt;
  if (payload) {
    payload->context.bytes = row.bytes(3);
  }
  return payload;
}

void Store::dropPayload(JobId family) {
  std::string hash;
  if (Rows row = writing().query("SELECT context FROM payloads WHERE family = ?", family); row.next()) {
    hash = row.bytes(0);
  }
  database_.run("DELETE FROM payloads WHERE family = ?", family);
  database_.run("DELETE FROM context_bodies WHERE id = (SELECT body FROM contexts WHERE hash = ? AND uses = 1)", hash);
  database_.run("DELETE FROM contexts WHERE hash = ? AND uses = 1", hash);
  database_.run("UPDATE contexts SET uses = uses - 1 WHERE hash = ?", hash);
  needsWipe_ = true;
}

void Store::saveToken(const std::string& token, JobId job, Time now) {
  writing().run("INSERT INTO tokens VALUES(?, ?, ?)", token, job, now);
  if (now - tokensPruned_ > kHour) {
    database_.run("DELETE FROM tokens WHERE time < ?", now - kTokenLife);
    tokensPruned_ = now;
  }
}

std::optional<JobId> Store::findToken(const std::string& token) {
  Rows row = database_.query("SELECT job FROM tokens WHERE token = ?", token);
  return row.next() ? std::optional(static_cast<JobId>(row.number(0))) : std::nullopt;
}

std::optional<Job> Store::outcomeOf(JobId id) {
  if (Rows row = database_.query("SELECT crc, record FROM history WHERE id = ? AND id <> family AND is_last", id);
      row.next()) {
    return readEnded(row, id);
  }
  if (Rows row = database_.query("SELECT crc, record FROM history INDEXED BY failures WHERE family = ? AND is_last AND "
                                 "badness > 0 ORDER BY badness DESC",
                                 id);
      row.next()) {
    return readEnded(row, id);
  }
  Rows row = database_.query("SELECT crc, record FROM history WHERE family = ? AND is_last", id);
  return row.next() ? std::optional(readEnded(row, id)) : std::nullopt;
}

// Tasks that were cancelled together, before they started, have one record.
std::optional<Job> Store::outcomeOfTask(JobId family, uint32_t task) {
  for (Rows row = database_.query("SELECT crc, record FROM history WHERE family = ? AND task IN (?, -1) AND is_last",
                                  family, task);
       row.next();) {
    if (Job job = readEnded(row, family); job.isNamedBy({family, IndexSet::range(task, 1)})) {
      return job;
    }
  }
  return std::nullopt;
}

JobId Store::familyOf(JobId id) {
  Rows row = database_.query("SELECT family FROM history WHERE id = ? AND id <> family", id);
  return row.next() ? static_cast<JobId>(row.number(0)) : id;
}

JobId Store::firstFamilyEndedSince(Time time) {
  Rows row =
      database_.query("SELECT coalesce(min(first_family), ?) FROM hours WHERE hour >= ?", INT64_MAX, time / kHour);
  return row.next() ? static_cast<JobId>(row.number(0)) : 0;
}

void Store::scanHistory(const Bookmark& after, JobId lastFamily,
                        const std::function<bool(const Bookmark&, Job)>& take) {
  Rows row = database_.query(
      "SELECT crc, record, family, task, id, restarts FROM history WHERE (family, task, id, restarts) > (?, ?, ?, ?) "
      "AND family <= ? ORDER BY family, task, id, restarts",
      after.family, after.task, after.id, after.restarts, lastFamily);
  for (bool wantsMore = true; wantsMore && row.next();) {
    const Bookmark place{static_cast<JobId>(row.number(2)), row.number(3), static_cast<JobId>(row.number(4)),
                         static_cast<uint32_t>(row.number(5))};
    wantsMore = take(place, readEnded(row, place.id));
  }
}

std::map<std::string, std::string> Store::loadFacts(std::string_view kind) {
  std::map<std::string, std::string> facts;
  for (Rows row = database_.query("SELECT name, record FROM facts WHERE kind = ?", kind); row.next();) {
    facts.emplace(row.bytes(0), row.bytes(1));
  }
  return facts;
}

void Store::saveFact(std::string_view kind, const std::string& name, std::string_view value) {
  if (value.empty()) {
    writing().run("DELETE FROM facts WHERE kind = ? AND name = ?", kind, name);
  } else {
    writing().run("INSERT OR REPLACE INTO facts VALUES(?, ?, ?)", kind, name, value);
  }
}

}  // namespace berth

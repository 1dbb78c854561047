#include "daemons/store/store.hpp"

#include "common/error.hpp"
#include "common/sha256.hpp"
#include "common/text.hpp"
#include "daemons/store/migration.hpp"
#include "daemons/store/sealed_record.hpp"

namespace berth {
namespace {

constexpr Time kHour = 3600;
constexpr Time kTokenLife = 24 * kHour;
constexpr const char* kEpochFact = "epoch";
constexpr int kRowsAtOnce = 500;

Job readQueued(const Rows& row, JobId id, uint32_t owner) {
  if (std::optional<Job> job = readRecord<Job>(row); job && job->id == id) {
    return *std::move(job);
  }
  return {.id = id,
          .name = "damaged",
          .request = Interned(Request{.user = {owner, 0, std::to_string(owner)}, .isBatch = true}),
          .hold = Reason::kDamaged,
          .note = std::string("its record in the job database is damaged; cancel it and submit it again")};
}

}  // namespace

Store::Store(std::unique_ptr<Sql> database) : database_(std::move(database)) { migrate(*database_); }

Sql& Store::writing() {
  if (!database_->isInTransaction()) {
    database_->begin(Sql::Access::kWrite);
  }
  return *database_;
}

std::string readClusterFact(Sql& database, std::string_view name) {
  Rows row = database.query("SELECT record FROM facts WHERE kind = ? AND name = ?", kClusterFacts, name);
  return row.next() ? std::string(row.bytes(0)) : "";
}

uint64_t Store::storedEpoch() { return parseNumber(readClusterFact(*database_, kEpochFact)).value_or(0); }

// Being at least the time, it is above the agents' even after the database has been restored from a backup.
void Store::takeOver(Time now) {
  writing();
  epoch_ = std::max(storedEpoch() + 1, static_cast<uint64_t>(now));
  saveFact(kClusterFacts, kEpochFact, std::to_string(epoch_));
}

void Store::requireTerm() {
  if (const uint64_t stored = storedEpoch(); epoch_ != 0 && stored > epoch_) {
    throw StorageFailure(fmt::format("another controller has taken over, with epoch {}", stored));
  }
}

// There is one writer at a time, so nobody can take over between the check and the commit.
void Store::commit() {
  if (database_->isInTransaction()) {
    requireTerm();
    database_->commit();
  }
}

void Store::rollBack() {
  lastPayload_.reset();
  lastHour_ = lastArrival_ = {-1, 0};
  mayHaveCompletions_ = true;
  if (database_->isInTransaction()) {
    database_->rollBack();
  }
}

// The pages stay in the file, free for other use.
void Store::probe() {
  saveFact("probe", "", std::string(size_t{1} << 19, 'x'));
  commit();
  saveFact("probe", "", "");
  commit();
  database_->wipeLog();
}

void Store::wipe() {
  database_->wipeLog();
  needsWipe_ = false;
}

void Store::loadQueue(const std::function<void(Job)>& take) {
  for (JobId after = 0, before = 1; after != before;) {
    before = after;
    for (Rows row = database_->query("SELECT crc, record, id, owner FROM queue WHERE id > ? ORDER BY id LIMIT ?",
                                     before, kRowsAtOnce);
         row.next();) {
      after = static_cast<JobId>(row.number(2));
      take(readQueued(row, after, static_cast<uint32_t>(row.number(3))));
    }
  }
}

void Store::saveJob(const Job& job) {
  const std::string record = encode(job);
  writing().run(
      "INSERT INTO queue VALUES(?, ?, ?, ?) ON CONFLICT(id) DO UPDATE SET crc = excluded.crc, record = excluded.record",
      job.id, job.request->user.uid, crcOf(record), record);
}

void Store::savePayload(JobId family, const Payload& payload) {
  const std::string hash = sha256(payload.context.bytes);
  writing().run(
      "INSERT INTO context_bodies SELECT (SELECT coalesce(max(id), 0) + 1 FROM context_bodies), ? "
      "WHERE NOT EXISTS (SELECT 1 FROM contexts WHERE hash = ?)",
      payload.context.bytes, hash);
  database_->run(
      "INSERT INTO contexts VALUES(?, 1, (SELECT max(id) FROM context_bodies)) "
      "ON CONFLICT(hash) DO UPDATE SET uses = contexts.uses + 1",
      hash);
  const std::string record = encode(Payload{payload.script, payload.arguments});
  database_->run("INSERT INTO payloads VALUES(?, ?, ?, ?)", family, hash, crcOf(record), record);
}

std::optional<Payload> Store::loadPayload(JobId family) {
  if (lastPayload_ && lastPayload_->first == family) {
    return lastPayload_->second;
  }
  Rows row = database_->query(
      "SELECT crc, payloads.record, hash, context_bodies.record FROM payloads JOIN contexts ON hash = context "
      "JOIN context_bodies ON id = body WHERE family = ?",
      family);
  std::optional<Payload> payload =
      row.next() && sha256(row.bytes(3)) == row.bytes(2) ? readRecord<Payload>(row) : std::nullopt;
  if (payload) {
    payload->context.bytes = row.bytes(3);
    lastPayload_.emplace(family, *payload);
  }
  return payload;
}

void Store::dropPayload(JobId family) {
  writing().run("UPDATE contexts SET uses = uses - 1 WHERE hash = (SELECT context FROM payloads WHERE family = ?)",
                family);
  database_->run(
      "DELETE FROM context_bodies WHERE id = "
      "(SELECT body FROM contexts WHERE uses = 0 AND hash = (SELECT context FROM payloads WHERE family = ?))",
      family);
  database_->run("DELETE FROM contexts WHERE uses = 0 AND hash = (SELECT context FROM payloads WHERE family = ?)",
                 family);
  database_->run("DELETE FROM payloads WHERE family = ?", family);
  if (lastPayload_ && lastPayload_->first == family) {
    lastPayload_.reset();
  }
  needsWipe_ = true;
}

void Store::saveToken(const std::string& token, JobId job, Time now) {
  writing().run("INSERT INTO tokens VALUES(?, ?, ?)", token, job, now);
  if (now - tokensPruned_ > kHour) {
    database_->run("DELETE FROM tokens WHERE time < ?", now - kTokenLife);
    tokensPruned_ = now;
  }
}

std::optional<JobId> Store::findToken(const std::string& token) {
  Rows row = database_->query("SELECT job FROM tokens WHERE token = ?", token);
  return row.next() ? std::optional(static_cast<JobId>(row.number(0))) : std::nullopt;
}

std::map<std::string, std::string> Store::loadFacts(std::string_view kind) {
  std::map<std::string, std::string> facts;
  for (Rows row = database_->query("SELECT name, record FROM facts WHERE kind = ?", kind); row.next();) {
    facts.emplace(row.bytes(0), row.bytes(1));
  }
  return facts;
}

void Store::saveFact(std::string_view kind, const std::string& name, std::string_view value) {
  if (value.empty()) {
    writing().run("DELETE FROM facts WHERE kind = ? AND name = ?", kind, name);
  } else {
    writing().run("INSERT INTO facts VALUES(?, ?, ?) ON CONFLICT(kind, name) DO UPDATE SET record = excluded.record",
                  kind, name, value);
  }
}

}  // namespace berth

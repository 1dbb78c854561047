// The part of the job database that has the records of ended attempts and their steps.
#include "daemons/store/sealed_record.hpp"
#include "daemons/store/store.hpp"

namespace berth {
namespace {

constexpr Time kHour = 3600;
constexpr int kRowsAtOnce = 500;
constexpr JobId kFamilyRounding = 255;  // so that `arrivals` is seldom written
constexpr const char* kPurgedFact = "highest purged job";

// What became of it is unknown, so it counts as failed.
Job damagedJob(JobId id) { return {.id = id, .state = JobState::kFailed, .reason = Reason::kDamaged}; }

// With all that the row's other columns tell.
Job damagedJob(const HistoryEntry& entry) {
  Job job = damagedJob(entry.place.id);
  job.name = "damaged";
  job.request = Interned(Request{.user = {entry.owner, 0, std::to_string(entry.owner)}});
  job.submitted = job.ended = entry.ended;
  job.restarts = entry.place.restarts;
  const auto task = static_cast<uint32_t>(entry.place.task);
  if (const ArrayPart part{entry.place.family, task, 1, IndexSet::range(0, 1), 1, task}; part.isSound()) {
    job.array = part;
  }
  return job;
}

Job readEnded(const Rows& row, JobId id) {
  std::optional<Job> job = readRecord<Job>(row);
  return job ? *std::move(job) : damagedJob(id);
}

int64_t badnessOf(const Job& job) {
  return job.state == JobState::kCompleted ? 0 : 1 + (job.run ? job.run->status : 0);
}

}  // namespace

JobId Store::highestJobId() {
  const JobId purged = parseNumber(readClusterFact(*database_, kPurgedFact)).value_or(0);
  Rows row = database_->query(
      "SELECT max(id) FROM (SELECT max(id) AS id FROM queue UNION ALL SELECT max(family) FROM history "
      "UNION ALL SELECT max(id) FROM history WHERE id <> family) AS highest");
  return std::max(purged, row.next() ? static_cast<JobId>(row.number(0)) : 0);
}

void Store::archive(const Job& job, bool isLast) {
  const std::string record = encode(job);
  const Bookmark place = Bookmark::of(job);
  writing().run(
      "INSERT INTO history VALUES(?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT(family, task, id, restarts) DO UPDATE SET "
      "is_last = excluded.is_last, badness = excluded.badness, ended = excluded.ended, crc = excluded.crc, "
      "record = excluded.record",
      place.family, place.task, place.id, place.restarts, isLast, badnessOf(job), job.request->user.uid, job.ended,
      crcOf(record), record);
  if (const std::pair hour(job.ended / kHour, job.family()); hour.first != lastHour_.first || hour < lastHour_) {
    database_->run(
        "INSERT INTO hours VALUES(?, ?) ON CONFLICT(hour) DO UPDATE SET first_family = excluded.first_family "
        "WHERE excluded.first_family < hours.first_family",
        hour.first, hour.second);
    lastHour_ = hour;
  }
  if (const std::pair hour(job.submitted / kHour, job.family() | kFamilyRounding); hour != lastArrival_) {
    database_->run(
        "INSERT INTO arrivals VALUES(?, ?) ON CONFLICT(hour) DO UPDATE SET last_family = excluded.last_family "
        "WHERE excluded.last_family > arrivals.last_family",
        hour.first, hour.second);
    lastArrival_ = hour;
  }
  if (isLast) {
    database_->run("DELETE FROM queue WHERE id = ?", job.id);
  }
}

std::optional<Job> Store::outcomeOf(JobId id) {
  if (Rows row = database_->query("SELECT crc, record FROM history WHERE id = ? AND id <> family AND is_last", id);
      row.next()) {
    return readEnded(row, id);
  }
  if (Rows row =
          database_->query("SELECT crc, record FROM history INDEXED BY failures WHERE family = ? AND is_last AND "
                           "badness > 0 ORDER BY badness DESC LIMIT 1",
                           id);
      row.next()) {
    return readEnded(row, id);
  }
  Rows row = database_->query("SELECT crc, record FROM history WHERE family = ? AND is_last ORDER BY task LIMIT 1", id);
  return row.next() ? std::optional(readEnded(row, id)) : std::nullopt;
}

// Tasks that were cancelled together, before they started, have one record.
std::optional<Job> Store::outcomeOfTask(JobId family, uint32_t task) {
  for (Rows row = database_->query("SELECT crc, record FROM history WHERE family = ? AND task IN (?, -1) AND is_last",
                                   family, task);
       row.next();) {
    if (Job job = readEnded(row, family); job.isNamedBy({family, IndexSet::range(task, 1)})) {
      return job;
    }
  }
  return std::nullopt;
}

JobId Store::familyOf(JobId id) {
  Rows row = database_->query("SELECT family FROM history WHERE id = ? AND id <> family", id);
  return row.next() ? static_cast<JobId>(row.number(0)) : id;
}

std::pair<JobId, JobId> Store::familiesDuring(Time since, Time until) {
  Rows row = database_->query(
      "SELECT (SELECT coalesce(min(first_family), ?) FROM hours WHERE hour >= ?), "
      "(SELECT coalesce(max(last_family), 0) FROM arrivals WHERE hour <= ?)",
      INT64_MAX, since / kHour, until == 0 ? -1 : until / kHour);
  row.next();
  return {static_cast<JobId>(row.number(0)), static_cast<JobId>(until == 0 ? INT64_MAX : row.number(1))};
}

void Store::scanHistory(const HistoryRange& range, const std::function<bool(HistoryEntry)>& take) {
  Bookmark place = range.after;
  for (int count = kRowsAtOnce; count == kRowsAtOnce;) {
    Rows row =
        range.owner
            ? database_->query(
                  "SELECT crc, record, family, task, id, restarts, owner, ended FROM history INDEXED BY "
                  "history_of_owners "
                  "WHERE owner = ? AND (family, task, id, restarts) > (?, ?, ?, ?) AND family <= ? AND ended >= ? "
                  "ORDER BY owner, family, task, id, restarts LIMIT ?",
                  *range.owner, place.family, place.task, place.id, place.restarts, range.lastFamily, range.since,
                  kRowsAtOnce)
            : database_->query(
                  "SELECT crc, record, family, task, id, restarts, owner, ended FROM history "
                  "WHERE (family, task, id, restarts) > (?, ?, ?, ?) AND family <= ? "
                  "ORDER BY family, task, id, restarts LIMIT ?",
                  place.family, place.task, place.id, place.restarts, range.lastFamily, kRowsAtOnce);
    for (count = 0; row.next(); ++count) {
      place = {static_cast<JobId>(row.number(2)), row.number(3), static_cast<JobId>(row.number(4)),
               static_cast<uint32_t>(row.number(5))};
      HistoryEntry entry{place, static_cast<uint32_t>(row.number(6)), row.number(7), {std::string(row.bytes(1))}};
      if (row.number(0) != crcOf(entry.job.bytes)) {
        entry.job = pack(damagedJob(entry));
      }
      if (!take(std::move(entry))) {
        return;
      }
    }
  }
}

void Store::archiveStep(const StepRecord& step) {
  const std::string record = encode(step);
  writing().run("INSERT INTO steps VALUES(?, ?, ?, ?, ?) ON CONFLICT(id, restarts, step) DO NOTHING", step.attempt.job,
                step.attempt.restarts, step.id, crcOf(record), record);
}

void Store::scanSteps(Attempt first, uint32_t firstStep, Attempt last, const std::function<bool(StepRecord)>& take) {
  for (int count = kRowsAtOnce; count == kRowsAtOnce;) {
    Rows row = database_->query(
        "SELECT crc, record, id, restarts, step FROM steps WHERE (id, restarts, step) >= (?, ?, ?) AND id <= ? "
        "ORDER BY id, restarts, step LIMIT ?",
        first.job, first.restarts, firstStep, last.job, kRowsAtOnce);
    for (count = 0; row.next(); ++count) {
      first = {static_cast<JobId>(row.number(2)), static_cast<uint32_t>(row.number(3))};
      const auto id = static_cast<uint32_t>(row.number(4));
      firstStep = id + 1;
      std::optional<StepRecord> step = readRecord<StepRecord>(row);
      if (!take(step ? *std::move(step)
                     : StepRecord{.attempt = first, .id = id, .name = "damaged", .state = JobState::kFailed})) {
        return;
      }
    }
  }
}

// The highest id is kept, so that none is used again.
void Store::purge(const std::vector<Bookmark>& records) {
  saveFact(kClusterFacts, kPurgedFact, std::to_string(highestJobId()));
  for (const auto& [family, task, id, restarts] : records) {
    database_->run("DELETE FROM history WHERE family = ? AND task = ? AND id = ? AND restarts = ?", family, task, id,
                   restarts);
    database_->run("DELETE FROM steps WHERE id = ? AND restarts = ?", id, restarts);
  }
  needsWipe_ = true;
}

void Store::saveCompletion(const Job& job) {
  writing().run("INSERT INTO completions SELECT (SELECT coalesce(max(place), 0) + 1 FROM completions), ?", encode(job));
  mayHaveCompletions_ = true;
}

std::pair<std::vector<Packed<Job>>, int64_t> Store::loadCompletions(int most) {
  std::vector<Packed<Job>> jobs;
  int64_t last = 0;
  size_t bytes = 0;
  for (Rows row = database_->query("SELECT place, record FROM completions ORDER BY place LIMIT ?", most);
       bytes < kCallLimit && row.next();) {
    last = row.number(0);
    bytes += jobs.emplace_back(std::string(row.bytes(1))).bytes.size();
  }
  mayHaveCompletions_ = last != 0;
  return {std::move(jobs), last};
}

void Store::dropCompletions(int64_t last) { writing().run("DELETE FROM completions WHERE place <= ?", last); }

}  // namespace berth

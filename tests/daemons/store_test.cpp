#include "daemons/store/store.hpp"

#include "daemons/controller/rollout/archive.hpp"
#include "daemons/model/node.hpp"
#include "daemons/store/migration.hpp"
#include "tests/daemons/database.hpp"
#include "tests/support/scratch.hpp"

namespace berth::test {
namespace {

using Stores = Scratch;

TEST_F(Stores, KeepOnlyWhatWasCommitted) {
  {
    Store store(openDatabase(at("db")));
    store.saveJob({.id = 1});
    store.archive({.id = 9, .state = JobState::kFailed, .array = ArrayPart{2, 0, 1, IndexSet::range(0, 1), 1, 0}},
                  true);
    store.commit();
    store.saveJob({.id = 10});
  }
  Store store(openDatabase(at("db")));
  EXPECT_EQ(store.highestJobId(), 9);
  EXPECT_EQ(store.familyOf(9), 2);
  EXPECT_EQ(store.outcomeOf(2)->id, 9);
  EXPECT_TRUE(store.outcomeOfTask(2, 0) && !store.outcomeOfTask(2, 1) && !store.outcomeOf(1));
}

TEST_F(Stores, FindAUsersJobsInATimeRange) {
  constexpr Time kHour = 3600;
  Store store(openDatabase());
  // Job 1 outlasts the others, and the clock was set back for job 2000.
  for (JobId id = 1; id <= 2000; ++id) {
    const Time submitted = id == 2000 ? 500 * kHour : static_cast<Time>(id) * kHour;
    store.archive({.id = id,
                   .request = Interned(Request{.user = {static_cast<uint32_t>(id % 3 == 0)}}),
                   .submitted = submitted,
                   .ended = id == 1 ? 3000 * kHour : submitted + 10},
                  true);
  }
  const auto found = [&](uint32_t owner, Time since, Time until) {
    const auto [first, last] = store.familiesDuring(since, until);
    std::vector<JobId> ids;
    store.scanHistory({{first, INT64_MIN}, last, owner, since}, [&](const HistoryEntry& entry) {
      const Job job = entry.job.open();
      ids.resize(ids.size() + (job.submitted <= until ? 1 : 0), job.id);
      return true;
    });
    return ids;
  };
  EXPECT_THAT(found(0, 499 * kHour, 502 * kHour), testing::ElementsAre(1, 499, 500, 502, 2000));
  EXPECT_THAT(found(1, 499 * kHour, 502 * kHour), testing::ElementsAre(501));
  EXPECT_LT(store.familiesDuring(kHour, 100 * kHour).second, 300);
}

TEST_F(Stores, ANodeOfAnotherReleaseOwesNoPatch) {
  Store store(openDatabase());
  controller::PatchArchive archive(store);
  archive.note({.task = {.id = "a", .build = "1"}}, {"1"});
  const auto owedBy = [&](const std::string& version) {
    return archive.owedBy({.base = version}, {.base = "2.0.0-1", .installed = {"1"}}).size();
  };
  EXPECT_EQ(owedBy("2.0.0-1"), 1);
  EXPECT_EQ(owedBy("2.0.0-1.20270101000000.gabc"), 1);
  EXPECT_EQ(owedBy("2.0.1-1"), 0);
  EXPECT_EQ(owedBy("2.0.0-10"), 0);
}

TEST_F(Stores, KeepASharedContextUntilItsLastJobGoes) {
  Store store(openDatabase());
  store.savePayload(1, {"one", {}, {"same"}});
  store.savePayload(2, {"two", {"argument"}, {"same"}});
  store.dropPayload(1);
  EXPECT_FALSE(store.loadPayload(1));
  EXPECT_EQ(store.loadPayload(2)->context.bytes, "same");
}

TEST_F(Stores, AMigrationMakesABackupFirst) {
  const auto open = [&](const std::vector<const char*>& scripts, const std::string& name = "db") {
    const std::unique_ptr<Sql> database = openDatabase(at(name));
    migrate(*database, scripts);
    Rows row = database->query("SELECT * FROM t");
    return row.next() ? row.number(0) : -1;
  };
  const char* first = "CREATE TABLE t(n INTEGER); INSERT INTO t VALUES(7);";
  EXPECT_EQ(open({first}), 7);
  EXPECT_THAT(list("."), Not(testing::Contains(HasSubstr("format"))));
  EXPECT_THROW(open({first, "UPDATE t SET n = 8;", "nonsense"}), StorageFailure);
  EXPECT_EQ(open({first}), 7);
  EXPECT_EQ(open({first, "UPDATE t SET n = 9;"}), 9);
  EXPECT_THAT(errorOf([&] { open({first}); }), HasSubstr("ends in format1"));
  EXPECT_EQ(open({first}, "db.format1"), 7);
}

TEST_F(Stores, ADeposedControllerCannotWrite) {
  Store old(openDatabase(at("db")));
  old.takeOver(100);
  old.commit();
  Store next(openDatabase(at("db")));
  next.takeOver(50);
  next.commit();
  EXPECT_EQ(next.epoch(), 101);
  old.saveJob({.id = 1});
  EXPECT_THROW(old.commit(), StorageFailure);
  old.rollBack();
  EXPECT_THROW(old.requireTerm(), StorageFailure);
  EXPECT_EQ(next.highestJobId(), 0);
}

TEST_F(Stores, ACopyHasEveryRowAndByte) {
  constexpr JobId kJobs = 4100;
  const std::string odd("'; \\x00 ? $1 \0\xff", 16);
  Store store(openDatabase(at("db")));
  for (JobId id = 1; id <= kJobs; ++id) {
    id % 2 == 0 ? store.saveJob({.id = id}) : store.archive({.id = id, .state = JobState::kCompleted}, true);
    store.saveFact(odd, odd + std::to_string(id % 400), odd);
  }
  store.commit();
  copyDatabase(*openDatabase(at("db")), *openSqlite(at("copy")));
  Store copy(openSqlite(at("copy")));
  EXPECT_EQ(copy.loadFacts(odd).size(), 400);
  EXPECT_EQ(copy.loadFacts(odd).at(odd + "7"), odd);
  for (Store* each : {&store, &copy}) {
    JobId sum = 0;
    each->loadQueue([&](const Job& job) { sum += job.id; });
    each->scanHistory({{}, kJobs}, [&](const HistoryEntry& entry) { return (sum += entry.job.open().id) > 0; });
    EXPECT_EQ(sum, kJobs * (kJobs + 1) / 2);
  }
  size_t tables = 0;
  const std::unique_ptr<Sql> file = openSqlite(at("copy"));
  for (Rows row = file->query("SELECT name FROM sqlite_master WHERE type = 'table'"); row.next();) {
    ++tables;
  }
  EXPECT_EQ(tables, kTables.size());
}

// The fixture is the dump of a database that a cluster left, with a job of each kind in it.
TEST_F(Stores, Format1StillOpens) {
  openSqlite(at("old"))->runScript(readFile(sourceFolder() / "tests/daemons/fixtures/format1.sql"));
  EXPECT_EQ(copyDatabase(*openSqlite(at("old")), *openDatabase(at("db"))), 16);
  Store store(postgresUrl().empty() ? openSqlite(at("old")) : openDatabase(at("db")));
  std::vector<Job> jobs;
  store.loadQueue([&](Job job) { jobs.push_back(std::move(job)); });
  ASSERT_EQ(jobs.size(), 2);
  const Share& share = jobs[0].run->shares.at(1);
  EXPECT_EQ(fmt::format("{} {} {} {}", share.node, share.resources.cpus.text(), share.resources.memory,
                        share.resources.gpus().text()),
            "node2 0-1 100 0");
  EXPECT_EQ(jobs[1].label() + " " + jobs[1].dependency->text() + " " + jobs[1].name,
            "3_[1,3,5,7,9%2] afterok:2(unfulfilled) waiting");
  EXPECT_EQ(jobs[1].request->timeLimit, 600);
  EXPECT_EQ(jobs[1].request->account, "physics");
  EXPECT_EQ(jobs[1].details.open().output, "%A.out");
  EXPECT_EQ(store.loadPayload(3)->script, "#!/bin/sh\ntrue\n");
  EXPECT_THAT(store.loadPayload(3)->context.open().environment, HasSubstr("COLOUR=red"));
  EXPECT_EQ(store.outcomeOf(1)->run->status, 3 << 8);
  EXPECT_EQ(decode<NodeRecord>(store.loadFacts("node").at("node2")).reason, "broken");
}

}  // namespace
}  // namespace berth::test

#include <random>

#include "daemons/agent/step/metering/task_tally.hpp"
#include "daemons/commands/accounting/ledger.hpp"
#include "daemons/plugins/runner/counter_ledger.hpp"
#include "tests/support/scratch.hpp"

namespace berth::test {
namespace {

using plugins::CounterLedger;

uint64_t riseOver(const std::vector<uint64_t>& values, uint64_t range) {
  CounterLedger ledger;
  for (const uint64_t value : values) {
    ledger.take({{"a", BERTH_MICROJOULES, value, range}});
  }
  return ledger.totals.energy;
}

TEST(Counters, WrapAndReset) {
  EXPECT_EQ(riseOver({900, 950}, 1000), 50);
  EXPECT_EQ(riseOver({900, 30}, 1000), 130);
  EXPECT_EQ(riseOver({200, 30}, 1000), 30);
  EXPECT_EQ(riseOver({900, 30, 40}, 0), 40);
}

TEST(Counters, ASourceThatAppearsBringsNoPast) {
  CounterLedger ledger;
  ledger.take({{"a", BERTH_BYTES_IN, 10}});
  ledger.take({{"a", BERTH_BYTES_IN, 11}, {"b", BERTH_BYTES_IN, 5000}});
  ledger.take({{"b", BERTH_BYTES_IN, 5002}});
  EXPECT_EQ(ledger.totals.bytesIn, 3);
}

TEST(Counters, SourcesThatHaveGoneAreForgotten) {
  CounterLedger ledger;
  for (uint64_t mount = 0; mount <= 2000; ++mount) {
    ledger.take({{"stays", BERTH_BYTES_READ, mount}});
    ledger.take({{std::to_string(mount), BERTH_BYTES_READ, 7}});
  }
  EXPECT_EQ(ledger.totals.bytesRead, 2000);
  EXPECT_LT(ledger.counters.size(), 600);
}

TEST(Counters, OneSeriesDoesNotPushOutAnother) {
  CounterLedger ledger;
  for (uint64_t round = 0; round <= 3; ++round) {
    std::vector<plugins::Counter> ports;
    ports.reserve(600);
    for (int port = 0; port < 600; ++port) {
      ports.push_back({std::to_string(port), BERTH_BYTES_IN, round});
    }
    ledger.take(ports);
    ledger.take({{"package", BERTH_MICROJOULES, round}});
  }
  EXPECT_EQ(ledger.totals.bytesIn, 1800);
  EXPECT_EQ(ledger.totals.energy, 3);
}

TEST(Counters, NoJobHasEnergyFromBeforeItOrFromItsPause) {
  CounterLedger ledger;
  const auto read = [&](uint64_t value) { ledger.take({{"a", BERTH_MICROJOULES, value}}); };
  read(0);
  ledger.attend({.attempt = {1, 0}, .cpus = 1}, true);
  ledger.attend({.attempt = {1, 1}, .cpus = 1}, false);
  read(5000);
  ledger.attend({.attempt = {2}, .cpus = 0}, true);
  read(5010);
  EXPECT_EQ(ledger.attend({.attempt = {1, 1}}, true).energy, 10);
  EXPECT_EQ(ledger.attend({.attempt = {2}}, true).energy, 0);
}

// Jobs come and go, and the gatherer is restarted from its file.
TEST(Counters, EveryJouleGoesToExactlyOneJob) {
  for (unsigned seed = 1; seed <= 20; ++seed) {
    std::mt19937 random(seed);
    CounterLedger ledger;
    uint64_t meter = 0;
    uint64_t whileOccupied = 0;
    uint64_t charged = 0;
    std::set<JobId> running;
    const auto visit = [&](JobId job, bool isLast) {
      const uint64_t rise = random() % 400'000;
      whileOccupied += running.empty() ? 0 : rise;
      meter = (meter + rise) % 1'000'000;
      ledger.take({{"package", BERTH_MICROJOULES, meter, 1'000'000}});
      const uint64_t energy = ledger.attend({.attempt = {job}, .cpus = job, .isLast = isLast}, true).energy;
      charged += isLast ? energy : 0;
      isLast ? running.erase(job) : running.insert(job).second;
      ledger = decode<CounterLedger>(encode(ledger));
    };
    for (int round = 0; round < 200; ++round) {
      visit(1 + (random() % 5), random() % 2 == 0);
    }
    while (!running.empty()) {
      visit(*running.begin(), true);
    }
    EXPECT_EQ(charged, whileOccupied) << "seed " << seed;
  }
}

TEST(Tasks, NoTotalFallsOrCountsTwice) {
  std::vector<uint64_t> told;
  step::TaskTally tally(2, [&](uint64_t, const TaskSample& sample) { told.push_back(sample.reading.userTime); });
  tally.note({4, 100});
  tally.note({5, 200});
  const auto roots = tally.rootsAmong({200, 100, 777}, [](int32_t) { return 200; });
  EXPECT_THAT(roots[1].processes, testing::ElementsAre(200, 777));
  tally.sample({{.userTime = 50, .resident = 10}, {.userTime = 7, .resident = 30}}, 1, true);
  tally.sample({{.userTime = 20, .resident = 10}, {.userTime = 8, .resident = 5}}, 2, true);
  tally.note({4, 100, 3, TaskReading{.userTime = 60, .resident = 12}, 0});
  EXPECT_FALSE(tally.status());
  tally.note({5, 200, 3, TaskReading{.userTime = 6, .resident = 4}, 256});
  tally.note({5, 777, 4, TaskReading{.userTime = 3}, 9});
  tally.finish(4);
  EXPECT_THAT(told, testing::ElementsAre(50, 7, 50, 8, 60, 8, 9));
  const Consumption used = tally.consumption();
  EXPECT_EQ(std::tuple(used.userTime, used.tasks.cpu.task, used.tasks.resident.extreme, used.peakMemory.extreme,
                       tally.status()),
            std::tuple(69, 5, 30, 40, 256));
}

TEST(Reports, AnAttemptCountsWithItsPartOfTheRange) {
  Job job{.request = Interned(Request{.user = {.name = "ann"}, .account = "lab"}), .ended = 200};
  job.run = berth::Run{.start = 100, .shares = {{"n1", 1, Resources::numbered(4, 10, {{"gpu", "", 2}})}}};
  job.run->used = Consumption{.nodes = {.energy = 8'000'000}};
  const auto totalOver = [&](Time since, Time until) {
    commands::UsageLedger ledger(since, until, {"cpu", "gres/gpu"});
    ledger.add(job, 1000);
    return ledger.totals().empty() ? commands::UsageLedger::Total() : ledger.totals().at({"lab", "ann"});
  };
  EXPECT_THAT(totalOver(0, 125).held, testing::ElementsAre(100, 50));
  EXPECT_THAT(totalOver(125, 500).held, testing::ElementsAre(300, 150));
  EXPECT_EQ(totalOver(125, 500).joules, 6);
  EXPECT_EQ(totalOver(200, 500).jobs, 0);
}

}  // namespace
}  // namespace berth::test

#include "daemons/scheduler/scheduler.hpp"

#include <bit>
#include <random>

#include "daemons/scheduler/placement.hpp"
#include "tests/support/scratch.hpp"

namespace berth::test {
namespace {

// Tries every set of nodes.
bool isPossible(const Shape& shape, const std::vector<Resources>& free) {
  for (unsigned chosen = 1; chosen < 1U << free.size(); ++chosen) {
    uint64_t tasks = 0;
    bool fits = true;
    for (size_t i = 0; i < free.size(); ++i) {
      const uint64_t room = std::min(free[i].cpus.size(), free[i].memory / shape.memoryPerCpu) / shape.cpusPerTask;
      const uint64_t most = shape.gpusPerTask > 0 ? std::min(room, free[i].gpus().size()) : room;
      fits = fits && ((chosen >> i & 1) == 0 || most > 0);
      tasks += (chosen >> i & 1) * most;
    }
    const auto nodes = static_cast<uint64_t>(std::popcount(chosen));
    if (fits && tasks >= shape.tasks && nodes <= shape.tasks && (shape.minNodes == 0 || nodes == shape.minNodes)) {
      return true;
    }
  }
  return false;
}

TEST(Placement, FindsAWayIfThereIsOneAndTakesOnlyWhatIsFree) {
  std::mt19937 random(1);
  const Words names = {"n1", "n2", "n3", "n4"};
  const Resources total = Resources::numbered(8, 800, {{"gpu", "", 3}});
  int placed = 0;
  for (int round = 0; round < 3000; ++round) {
    std::vector<Resources> free(names.size(), total);
    std::vector<Offer> offers;
    for (size_t i = 0; i < names.size(); ++i) {
      free[i].remove(Resources::numbered(random() % 9, random() % 800, {{"gpu", "", random() % 4}}));
      offers.push_back({&names[i], &total, &free[i]});
    }
    const uint64_t nodes = random() % 4;
    const Shape shape{.minNodes = nodes,
                      .maxNodes = nodes,
                      .tasks = 1 + (random() % 8),
                      .cpusPerTask = 1 + (random() % 2),
                      .memoryPerCpu = 1 + (random() % 150),
                      .gpusPerTask = random() % 2};
    const auto shares = place(shape, offers, round % 2 == 0 ? Spread::kJob : Spread::kStep);
    ASSERT_EQ(shares.has_value(), isPossible(shape, free)) << round;
    uint64_t tasks = 0;
    for (const Share& share : shares.value_or(std::vector<Share>())) {
      const Resources& had = free.at(static_cast<size_t>(share.node[1] - '1'));
      EXPECT_TRUE((share.resources.cpus - had.cpus).empty() && (share.resources.gpus() - had.gpus()).empty());
      EXPECT_LE(share.resources.memory, had.memory);
      EXPECT_EQ(share.resources.cpus.size(), share.tasks * shape.cpusPerTask);
      EXPECT_EQ(share.resources.gpus().size(), share.tasks * shape.gpusPerTask);
      tasks += share.tasks;
    }
    EXPECT_EQ(tasks, shares ? shape.tasks : 0);
    placed += shares ? 1 : 0;
  }
  EXPECT_GT(placed, 1000);
}

TEST(Scheduling, GoesByNicenessThenArrival) {
  const Config config = Config::parse("NodeName=a\nNodeName=b\nPartitionName=p Nodes=a\nPartitionName=q Nodes=b", "");
  Scheduler scheduler(config);
  std::map<JobId, Job> jobs;
  for (const auto& [partitions, tasks, nice] :
       {std::tuple("p", 1U, 5), {"p", 2U, 0}, {"p", 9U, 0}, {"p", 2U, 0}, {"p", 1U, 0}, {"p,q", 1U, 0}}) {
    const JobId id = jobs.size() + 1;
    scheduler.enqueue(
        jobs[id] = {.id = id,
                    .request = Interned(Request{.partitions = partitions, .shape = {.tasks = tasks}, .nice = nice})});
  }
  EXPECT_FALSE(scheduler.next());
  scheduler.setHost(0, true, Resources::numbered(3, 1, {}));
  scheduler.setHost(1, true, Resources::numbered(3, 1, {}));
  std::vector<JobId> started;
  while (const auto start = scheduler.next()) {
    started.push_back(start->job);
    scheduler.dequeue(jobs.at(start->job));
    scheduler.take(start->partition == "p" ? 0 : 1, start->shares.at(0).resources);
  }
  EXPECT_THAT(started, ElementsAre(2, 6));
  EXPECT_EQ(scheduler.whyWaiting(jobs.at(3)), Reason::kPartitionConfig);
  EXPECT_EQ(scheduler.whyWaiting(jobs.at(4)), Reason::kResources);
  EXPECT_EQ(scheduler.whyWaiting(jobs.at(5)), Reason::kPriority);
}

}  // namespace
}  // namespace berth::test

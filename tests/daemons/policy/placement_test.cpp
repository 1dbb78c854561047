#include <bit>
#include <random>

#include "daemons/agent/step/binding.hpp"
#include "daemons/scheduler/placement/placer.hpp"
#include "daemons/scheduler/placement/topology.hpp"
#include "tests/daemons/policy/world.hpp"
#include "tests/support/scratch.hpp"

namespace berth::test {
namespace {

using namespace sched;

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
  const Hardware hardware{8, 2, 2, 2};
  const Resources total = Resources::numbered(8, 800, {{"gpu", "", 3}});
  int placed = 0;
  for (int round = 0; round < 3000; ++round) {
    std::vector<Resources> free(4);
    std::vector<Offer> offers;
    for (HostId i = 0; i < free.size(); ++i) {
      free[i] = freePartOf(total, Resources::numbered(random() % 9, random() % 800, {{"gpu", "", random() % 4}}));
      offers.push_back({i, &hardware, &total, Amount::of(free[i], total)});
    }
    const uint64_t nodes = random() % 4;
    const Shape shape{.minNodes = nodes,
                      .maxNodes = nodes,
                      .tasks = 1 + (random() % 8),
                      .cpusPerTask = 1 + (random() % 2),
                      .memoryPerCpu = 1 + (random() % 150),
                      .gpusPerTask = random() % 2};
    const Placer placer(shape, round % 2 == 0 ? Spread::kJob : Spread::kStep, {});
    ListedSupply supply(offers);
    const auto shares = placer.choose(supply, true);
    ASSERT_EQ(shares.has_value(), isPossible(shape, free)) << round;
    uint64_t tasks = 0;
    for (const Choice& choice : shares.value_or(Choices())) {
      const Resources& had = free.at(choice.host);
      const Share share{"", choice.load.tasks, placer.claim(choice, hardware, had)};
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

TEST(Placement, TakesAsFewSocketsNumaNodesAndCoresAsWillDo) {
  const Hardware hardware{.cpus = 32, .sockets = 2, .coresPerSocket = 8, .threadsPerCore = 2, .numaNodes = 4};
  const auto pick = [&](const IndexSet& used, uint64_t count) {
    return pickCompactly(IndexSet::range(0, 32) - used, hardware, count).text();
  };
  EXPECT_EQ(pick({}, 3), "0-2");
  EXPECT_EQ(pick(IndexSet::range(0, 3), 1), "3");
  EXPECT_EQ(pick(IndexSet::range(0, 3), 2), "4-5");
  EXPECT_EQ(pick(IndexSet::range(0, 3), 6), "8-13");
  EXPECT_EQ(pick(IndexSet::range(0, 3), 14), "16-29");
  EXPECT_EQ(pick(IndexSet::range(16, 12), 4), "28-31");
  EXPECT_EQ(pick(IndexSet::range(0, 3), 18), "4-5,16-31");
}

TEST(Placement, BindsTasksToThreadsCoresSocketsOrNumaNodes) {
  // As Linux numbers them: the second thread of core 0 is CPU 8.
  std::vector<CpuPlace> places;
  std::vector<uint32_t> cpus;
  for (uint32_t cpu = 0; cpu < 16; ++cpu) {
    places.push_back({cpu % 8, cpu % 8 / 4, cpu % 8 / 2});
    cpus.push_back((cpu / 2) + (cpu % 2 * 8));
  }
  const auto bound = [&](Binding binding, size_t task, bool usesWholeCores = false) {
    return IndexSet::of(step::cpusOfTask(cpus, places,
                                         {.cpusPerTask = 1, .binding = binding, .usesWholeCores = usesWholeCores},
                                         task))
        .text();
  };
  EXPECT_EQ(bound(Binding::kNone, 5), "0-15");
  EXPECT_EQ(bound(Binding::kThreads, 5), "10");
  EXPECT_EQ(bound(Binding::kCores, 5), "2,10");
  EXPECT_EQ(bound(Binding::kNumaNodes, 5), "2-3,10-11");
  EXPECT_EQ(bound(Binding::kSockets, 5), "0-3,8-11");
  EXPECT_EQ(bound(Binding::kThreads, 5, true), "5");
  EXPECT_THAT(step::numaNodesOf({2, 11, 7}, places), ElementsAre(1, 3));
}

TEST(Placement, ChoosesTheSmallestFullestOrEmptiestNode) {
  for (const auto& [policy, expected] : {std::pair("MINRESOURCE", "small"), {"PACK", "big1"}, {"SPREAD", "big2"}}) {
    World world(fmt::format(
        "NodeName=big[1-2] CPUs=8\nNodeName=small CPUs=4\nPartitionName=p Nodes=ALL\nNodeAllocationPolicy={}", policy));
    world.submit("-c6 -wbig1");
    EXPECT_EQ(world.nodes(world.submit("-c2")), expected);
    EXPECT_EQ(world.nodes(world.submit("-N2 -n2")).find_first_of(",-") != std::string::npos, true);
  }
}

}  // namespace
}  // namespace berth::test

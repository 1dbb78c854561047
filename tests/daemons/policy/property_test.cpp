// Random clusters, policies and workloads. The checks work from the jobs' records alone, and share no code with the
// scheduler. A seed repeats a run.
#include "daemons/model/host_list.hpp"
#include "tests/daemons/policy/world.hpp"
#include "tests/support/scratch.hpp"

namespace berth::test {
namespace {

struct Features {
  bool hasRivals = false;  // partitions that overlap, and priorities other than age
  bool hasLimits = false;
  bool preempts = false;
};

class Dice {
 public:
  explicit Dice(unsigned seed) : random_(seed) {}

  uint64_t upTo(uint64_t most) { return 1 + (random_() % most); }
  bool oneIn(uint64_t count) { return upTo(count) == 1; }
  std::string among(const Words& choices) { return choices[upTo(choices.size()) - 1]; }

  std::string configuration(const Features& features) {
    std::string text = fmt::format(
        "NodeName=a[1-{}] CPUs=4 RealMemory=400 Features=small\nNodeName=b[1-{}] Sockets=2 CoresPerSocket=2 "
        "ThreadsPerCore=2 RealMemory=600 Gres=gpu:x:2,gpu:y:1\nPartitionName=p Nodes=ALL\nLicenses=one:4\n"
        "LicenseName=two Count=2 Nodes=a[1-2]\nLicenseName=two Count=3 Nodes=b1\nQOSName=hi\nQOSName=lo\n"
        "UserName=DEFAULT QOS=normal,hi,lo\nReservationDepth={} BackfillPolicy={} NodeAllocationPolicy={}\n",
        1 + upTo(4), upTo(3), upTo(4), among({"firstfit", "firstfit", "bestfit", "shortest", "none"}),
        among({"minresource", "pack", "spread"}));
    if (oneIn(2)) {
      text += fmt::format(
          "ReservationName=day Days=ALL StartTime=0{}:00 Duration={} Nodes=a1,b1 Users=bob MaxTime={} Flags={}\n",
          upTo(5), 30 * upTo(6), 10 * (upTo(3) - 1), among({"MAGNETIC", "OVERLAP"}));
    }
    if (oneIn(3)) {
      text += fmt::format("ReservationName=fix StartTime={} Duration=45 Nodes=ALL Flags=MAINT\n",
                          formatTime(kMonday + static_cast<Time>(upTo(20000))));
    }
    text += features.hasRivals ? fmt::format(
                                     "PartitionName=q Nodes=a2,b1 PriorityJobFactor={}\nXFactorWeight={} ProcWeight={} "
                                     "SchedulerPolicy={}\nQOSName=hi Priority={}\n",
                                     upTo(99), upTo(30) - 1, upTo(9) - 1, among({"fairshare", "responsive"}), upTo(200))
                               : "PartitionName=q Nodes=ALL State=INACTIVE\nFSWeight=0\n";
    if (features.hasLimits) {
      text += fmt::format(
          "UserName=ann MaxJobs={} MaxCPUsPerUser={}\nGroupName=b GrpCPUs={} GrpGPUs={}\nAccountName=x GrpJobs={} "
          "MaxSubmitJobs=9\n"
          "QOSName=lo GrpCPUs={} MaxJobs={} MaxGPUsPerUser=2\nQOSName=hi Exempt={}\n",
          upTo(3), 4 + upTo(12), 4 + upTo(16), upTo(3), upTo(4), 4 + upTo(12), upTo(2),
          among({"Jobs", "CPUs,GPUs", "ALL"}));
    }
    if (features.preempts) {
      const Words modes = {"REQUEUE", "CANCEL", "SUSPEND"};
      text += fmt::format(
          "PartitionName=top Nodes=ALL PriorityTier=2\nPreemptMode={}\nQOSName=hi Preempt=lo,normal\nQOSName=normal "
          "Preempt=lo\nQOSName=lo PreemptMode={} GraceTime={}\n",
          among(modes), among(modes), 90 * (upTo(3) - 1));
    }
    return text;
  }

  std::string job() {
    const uint64_t nodes = upTo(3);
    std::string flags =
        among({"", "", fmt::format("-n{}", upTo(14)), fmt::format("-c{}", upTo(6)),
               fmt::format("-N{} -n{}", nodes, nodes + upTo(8)),
               fmt::format("-N{} --ntasks-per-node={}", nodes, upTo(4)), fmt::format("-N{} --exclusive", nodes),
               fmt::format("-N1-{}", nodes), fmt::format("-n{} --hint=nomultithread", upTo(4)),
               fmt::format("-n{} --ntasks-per-socket={}", upTo(6), upTo(2))});
    flags += " " + among({"", "", fmt::format("--mem={}", upTo(400)), fmt::format("--mem-per-cpu={}", upTo(150))});
    flags += " " + among({"", "", "", "", "--gres=gpu:1", "--gres=gpu:y:1", fmt::format("-G{}", upTo(4)), "-Csmall",
                          "-wa2", "-xa1,b1"});
    flags += " " + among({"", "", "", fmt::format("-Lone:{}", upTo(4)), fmt::format("-Ltwo:{},one", upTo(3))});
    flags += " " + among({"", "", "", "", "", "-a1-3", "--reservation=day", "-Ax"});
    return fmt::format("{} -t{} -q{} -p{}", flags, upTo(oneIn(2) ? 15 : 200), among({"normal", "normal", "hi", "lo"}),
                       among({"p", "p", "p", "q", "p,q", "top"}));
  }

  // Returns zero if it is refused.
  JobId submitTo(World& world) {
    const std::string flags = job();
    const std::string user = among({"ann", "abe", "bob", "bea"});
    try {
      return world.submit(flags, user, oneIn(3) ? kDurationLimit : upTo(6000));
    } catch (const Error&) {
      return 0;
    }
  }

 private:
  std::mt19937 random_;
};

const NodeConfig& nodeNamed(const Config& config, const std::string& name) {
  return *std::ranges::find(config.nodes, name, &NodeConfig::name);
}

void checkNodes(const controller::Cluster& cluster) {
  std::map<std::string, Resources> used;
  for (const auto& [id, job] : cluster.jobs) {
    for (Share share : job.run ? job.run->shares : std::vector<Share>()) {
      const Hardware& hardware = nodeNamed(*cluster.config, share.node).hardware;
      Resources& all = used[share.node];
      // A suspended job keeps all but its CPUs.
      share.resources.cpus = job.isSuspended() ? IndexSet() : share.resources.cpus;
      ASSERT_TRUE((all.cpus & share.resources.cpus).empty() && (all.gpus() & share.resources.gpus()).empty())
          << "job " << id;
      all.add(share.resources);
      const Resources total = Resources::numbered(hardware.cpus, hardware.memory, hardware.gres);
      ASSERT_TRUE((all.cpus - total.cpus).empty() && (all.gpus() - total.gpus()).empty() && all.memory <= total.memory)
          << "job " << id;
    }
  }
}

void checkLicenses(const controller::Cluster& cluster) {
  for (const LicenseConfig& license : cluster.config->licenses) {
    const Words served = expandHosts(license.nodes);
    const auto isServed = [&](const Share& share) {
      return served.empty() || std::ranges::count(served, share.node) > 0;
    };
    uint64_t used = 0;
    for (const auto& [id, job] : cluster.jobs) {
      for (const Gres& wanted : job.request->licenses) {
        used +=
            job.run && wanted.name == license.name && std::ranges::any_of(job.run->shares, isServed) ? wanted.count : 0;
      }
    }
    ASSERT_LE(used, license.count) << license.name;
  }
}

Words partiesOf(const Request& request) {
  return {request.user.name, request.user.group, request.account, request.qosName()};
}

uint64_t amountOf(const Job& job, Measure measure) {
  uint64_t gpus = 0;
  for (const Share& share : job.run ? job.run->shares : std::vector<Share>()) {
    gpus += share.resources.gpus().size();
  }
  return std::array<uint64_t, 4>{job.taskCount(), job.run ? 1U : 0U, job.run ? job.run->cpus() : 0, gpus}.at(measure);
}

// Exempt jobs count, but are not held back. So only the others have to be within a limit.
void checkLimits(const controller::Cluster& cluster) {
  const Parties& parties = cluster.config->parties;
  for (const auto& [key, written] : parties.entries()) {
    const Party party = parties.resolve(key.first, key.second);
    for (const Measure measure : kMeasures) {
      std::map<std::string, uint64_t> used;  // by user, and of all
      for (const auto& [id, job] : cluster.jobs) {
        const bool isExempt = key.first != PartyKind::kQos &&
                              cluster.scheduler->party(PartyKind::kQos, job.request->qosName()).exemptions.at(measure);
        if (partiesOf(*job.request).at(static_cast<size_t>(key.first)) == key.second && !isExempt) {
          ASSERT_LE(used[job.request->user.name] += amountOf(job, measure),
                    party.eachUser.at(measure).value_or(UINT64_MAX))
              << key.second;
          ASSERT_LE(used[""] += amountOf(job, measure), party.total.at(measure).value_or(UINT64_MAX)) << key.second;
        }
      }
    }
  }
}

void checkShape(const Config& config, const Job& job) {
  const Shape& shape = job.request->shape;
  uint64_t tasks = 0;
  for (const Share& share : job.run->shares) {
    const Hardware& hardware = nodeNamed(config, share.node).hardware;
    const uint64_t threads = shape.usesWholeCores ? std::max<uint64_t>(hardware.threadsPerCore, 1) : 1;
    tasks += share.tasks;
    EXPECT_EQ(share.resources.cpus.size(),
              shape.isExclusive ? hardware.cpus : share.tasks * std::max<uint64_t>(shape.cpusPerTask, 1) * threads);
    EXPECT_TRUE(std::ranges::all_of(share.resources.cpus.bounds, [&](uint32_t bound) { return bound % threads == 0; }));
    EXPECT_TRUE(shape.tasksPerSocket == 0 || hardware.sockets != 2 ||
                std::max((share.resources.cpus & IndexSet::range(0, 4)).size(),
                         (share.resources.cpus & IndexSet::range(4, 4)).size()) <= shape.tasksPerSocket);
    EXPECT_TRUE(satisfies(nodeNamed(config, share.node).features, shape.constraint));
    EXPECT_EQ(std::ranges::count(expandHosts(shape.excludedNodes), share.node), 0);
  }
  const uint64_t nodes = job.run->shares.size();
  EXPECT_TRUE(shape.tasks == 0 || tasks == shape.tasks);
  EXPECT_TRUE(nodes >= shape.minNodes && (shape.maxNodes == 0 || nodes <= shape.maxNodes));
  EXPECT_GE(amountOf(job, kGpus), shape.gpus + (shape.gres.size() * nodes));
  EXPECT_TRUE(shape.requiredNodes.empty() ||
              std::ranges::count(job.run->shares, shape.requiredNodes, &Share::node) == 1);
}

void checkReservations(const controller::Cluster& cluster, const Job& job) {
  const Time start = job.run->start;
  const Time end = start + static_cast<Time>(job.request->timeLimit);
  for (const auto& [name, reservation] : cluster.reservations) {
    const Words nodes = expandHosts(reservation.nodes);
    const auto isOnIt = [&](const Share& share) { return std::ranges::count(nodes, share.node) > 0; };
    const Window window = reservation.occurrenceAfter(start);
    if (job.request->reservation == name) {
      EXPECT_TRUE(window.begin <= start && std::ranges::all_of(job.run->shares, isOnIt)) << "job " << job.id;
    } else if (std::ranges::any_of(job.run->shares, isOnIt) &&
               !(reservation.isMagnetic && job.request->user.name == "bob")) {
      EXPECT_LE(std::min(end, window.end) - std::max(start, window.begin), static_cast<Time>(reservation.maxTime))
          << "job " << job.id;
    }
  }
}

void watch(World& world) {
  world.onStart = [&](const Job& job) {
    checkShape(*world.cluster().config, job);
    checkReservations(world.cluster(), job);
  };
  world.onSettled = [&] {
    checkNodes(world.cluster());
    checkLicenses(world.cluster());
    checkLimits(world.cluster());
  };
}

// Ends with the queue empty.
void work(World& world, Dice& dice, const std::function<void()>& meanwhile = {}) {
  for (int i = 0; i < 70 && !testing::Test::HasFailure(); ++i) {
    dice.submitTo(world);
    world.pass(dice.oneIn(2) ? 0 : static_cast<Time>(dice.upTo(900)));
    if (meanwhile) {
      meanwhile();
    }
  }
  for (int day = 0; day < 60 && !world.cluster().jobs.empty(); ++day) {
    world.pass(86400);
  }
  for (const auto& [id, job] : world.cluster().jobs) {
    ADD_FAILURE() << "a job never ends: " << world.why(id);
  }
}

void forEachSeed(const Features& features, const std::function<void(const std::string&, Dice&)>& test) {
  const uint64_t seeds = parseNumber(variable(userEnvironment(), "BERTH_SEEDS")).value_or(25);
  for (unsigned seed = 0; seed < seeds && !testing::Test::HasFailure(); ++seed) {
    Dice dice(seed);
    const std::string configuration = dice.configuration(features);
    SCOPED_TRACE(fmt::format("seed {}:\n{}", seed, configuration));
    test(configuration, dice);
  }
}

TEST(AnyWorkload, OverAllocatesNothingAndPassesNoLimitOrReservation) {
  size_t starts = 0;
  forEachSeed({.hasRivals = true, .hasLimits = true, .preempts = true},
              [&](const std::string& configuration, Dice& dice) {
                World world(configuration);
                watch(world);
                work(world, dice, [&] { dice.oneIn(25) ? world.restart() : void(); });
                starts += world.starts.size();
              });
  EXPECT_GT(starts, 500);
}

// With priority by age alone, no later job outranks one that has a reservation. So nothing at all may delay it.
TEST(AnyWorkload, DelaysNoPriorityReservation) {
  size_t kept = 0;
  forEachSeed({}, [&](const std::string& configuration, Dice& dice) {
    World world(configuration);
    std::map<JobId, Time> promises;
    world.onSettled = [&] {
      for (const auto& [id, job] : world.cluster().jobs) {
        const auto forecast = job.run || job.array ? std::nullopt : world.cluster().scheduler->forecastOf(job);
        if (forecast && forecast->isPromised) {
          ASSERT_LE(forecast->start, promises.try_emplace(id, forecast->start).first->second) << "job " << id;
          promises[id] = forecast->start;
        }
      }
    };
    world.onStart = [&](const Job& job) {
      kept += promises.count(job.id);
      EXPECT_LE(world.now(), promises.try_emplace(job.id, kNever).first->second) << "job " << job.id;
    };
    work(world, dice);
  });
  EXPECT_GT(kept, 200);
}

// Small jobs come faster than they can run, for as long as any of the first jobs is waiting.
TEST(AnyWorkload, StarvesNoJob) {
  forEachSeed({.hasRivals = true, .hasLimits = true}, [&](const std::string& configuration, Dice& dice) {
    World world(configuration);
    const auto flood = [&] {
      const auto isWaiting = [](const auto& entry) { return !entry.second.run && entry.second.request->nice == 0; };
      while (std::ranges::count_if(world.cluster().jobs, isWaiting) < 8) {
        world.submit(fmt::format("-t{} -q{} -Lone", 100 + dice.upTo(100), dice.among({"normal", "hi", "lo"})),
                     dice.among({"ann", "bob", "cy"}));
        world.submit(fmt::format("-t{} -c2", 100 + dice.upTo(100)), dice.among({"ann", "bob", "cy"}));
      }
    };
    flood();
    std::vector<JobId> first(12);
    std::ranges::generate(first, [&] { return dice.submitTo(world); });
    const auto isThere = [&](JobId id) { return world.cluster().jobs.contains(id); };
    for (; std::ranges::any_of(first, isThere); world.pass(1800)) {
      ASSERT_LT(world.now(), kMonday + (Time{30} * 86400)) << world.why(*std::ranges::find_if(first, isThere));
      world.submit(fmt::format("-t{}", 100 + dice.upTo(100)), dice.among({"ann", "bob", "cy"}));
      flood();
    }
  });
}

TEST(AnyWorkload, HasTheSameScheduleWithoutTheShortcuts) {
  for (const bool preempts : {false, true}) {
    forEachSeed({.hasRivals = true, .hasLimits = true, .preempts = preempts},
                [&](const std::string& configuration, Dice& dice) {
                  std::vector<World::Event> expected;
                  for (const char* setting : {"", "LSB_SHARED_RSRC_ENH=N", "LSB_SKIP_FULL_HOSTS=N"}) {
                    World world(configuration + setting);
                    Dice same = dice;
                    work(world, same);
                    expected = expected.empty() ? world.starts : expected;
                    ASSERT_TRUE(world.starts == expected) << setting;
                  }
                });
  }
}

TEST(AnyWorkload, StartsAJobThatTakesTheAdviceOfWhy) {
  size_t taken = 0;
  forEachSeed({.hasLimits = true}, [&](const std::string& configuration, Dice& dice) {
    World world(configuration);
    work(world, dice, [&] {
      const auto& jobs = world.cluster().jobs;
      const JobId id = jobs.empty() || std::prev(jobs.end())->second.array ? 0 : std::prev(jobs.end())->first;
      const std::string text = id == 0 ? "" : world.why(id);
      Words commands = split(text, '\n');
      std::erase_if(commands, [](const std::string& line) { return !line.starts_with("  "); });
      if (!commands.empty()) {
        const std::string command = dice.among(commands);
        world.update(command.substr(command.find("JobId=")));
        EXPECT_EQ(world.state(id), "RUNNING") << text << "\n" << command << "\n" << world.why(id);
        ++taken;
      }
    });
  });
  EXPECT_GT(taken, 100);
}

}  // namespace
}  // namespace berth::test

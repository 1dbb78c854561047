// Usage: bench-scale [--nodes N] [--jobs N] [--starts N] [--pace N] [--database FILE] [Key=Value]...
//
// Drives the controller's core, on one thread, with simulated agents. The cluster is filled and the queue is kept at
// its length, while jobs end and others start. An event is one call, or one second's reports with the round after them.
#include <sys/resource.h>

#include <chrono>
#include <random>

#include "common/text.hpp"
#include "daemons/host/flags.hpp"
#include "daemons/host/heap.hpp"
#include "daemons/model/host_list.hpp"
#include "daemons/simulator/no_records.hpp"
#include "daemons/simulator/rig.hpp"
#include "daemons/store/store.hpp"

namespace berth {
namespace {

constexpr Time kStart = 1'800'000'000;
constexpr uint32_t kUsers = 1000;
constexpr size_t kHabits = 40;  // the different jobs of each user

struct Options {
  uint64_t nodes = 100'000;
  uint64_t jobs = 2'000'000;
  uint64_t starts = 1'000'000;
  uint64_t pace = 1;
  std::string database;
  Words lines;
};

double seconds() { return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count(); }

Config configFor(const Options& options) {
  const uint64_t tenth = options.nodes / 10;
  return Config::parse(
      fmt::format(
          "NodeName=c[1-{}] Sockets=2 CoresPerSocket=16 RealMemory=128G\nNodeName=m[1-{}] Sockets=2 "
          "CoresPerSocket=32 RealMemory=512G Features=big\n"
          "NodeName=g[1-{}] Sockets=2 CoresPerSocket=16 RealMemory=256G Gres=gpu:4\nPartitionName=all Nodes=ALL\n"
          "Licenses=fluent:{},matlab:{},vcs:{}\n{}",
          options.nodes - (2 * tenth), tenth, tenth, tenth / 2, tenth, tenth / 10, join(options.lines, "\n")),
      "bench");
}

class Bench {
 public:
  explicit Bench(const Options& options)
      : options_(options),
        store_(options.database.empty() ? nullptr : std::make_unique<Store>(openSqlite(options.database))),
        rig_(configFor(options), store_ ? static_cast<Records&>(*store_) : none_, kStart,
             {.onStart =
                  [this](const Job& job) {
                    return ++starts_, shares_ += job.run->shares.size(),
                           1 + (pick(job.request->timeLimit) / options_.pace);
                  },
              .onRound =
                  [this] {
                    preferHugePages();
                    store_ ? store_->commit() : void();
                  }}) {
    for (size_t i = 0; i < kUsers * kHabits; ++i) {
      habits_.push_back(habit());
    }
  }

  void run() {
    const double began = seconds();
    while (submitted_ - starts_ < options_.jobs) {
      submit(500);
      settle("round while filling");
      if (submitted_ % 10'000 == 0) {
        tick("round while filling");
      }
    }
    fmt::print("{} nodes; {} jobs run and {} wait, after {:.1f} s\n", options_.nodes, running(), submitted_ - starts_,
               seconds() - began);
    const uint64_t before = starts_;
    const Time from = rig_.now();
    const uint64_t sharesBefore = shares_;
    double busy = 0;
    double submitting = 0;
    while (starts_ - before < options_.starts) {
      busy += tick("reports and round");
      submitting += submit(options_.jobs - std::min(options_.jobs, submitted_ - starts_));
    }
    const auto starts = static_cast<double>(starts_ - before);
    fmt::print("{:.0f} starts a second, with the ends; {:.0f} with the submissions too; {:.1f}% of the CPUs in use\n",
               starts / busy, starts / (busy + submitting), 100 * utilization());
    fmt::print("{:.1f} starts in a simulated second, on {:.2f} nodes each\n",
               starts / static_cast<double>(rig_.now() - from), static_cast<double>(shares_ - sharesBefore) / starts);
    meddle();
    for (const auto& [name, longest] : longest_) {
      fmt::print("{:8.1f} ms  longest {}\n", 1000 * longest, name);
    }
    rusage usage{};
    ::getrusage(RUSAGE_SELF, &usage);
    fmt::print("{} MiB at the peak\n", usage.ru_maxrss / 1024);
    std::fflush(stdout);
    std::_Exit(0);  // freeing it all would take a while
  }

 private:
  uint64_t pick(uint64_t count) { return random_() % count; }

  template <typename Value>
  Value among(std::initializer_list<Value> values) {
    return *(values.begin() + pick(values.size()));
  }

  Submit habit() {
    Submit job{.name = "job",
               .request = {.shape = {.memoryPerCpu = among<Megabytes>({1024, 2048, 3072, 4096})}, .isBatch = true}};
    job.timeLimit = among<Seconds>({10, 30, 60, 120, 240, 480, 720, 1440}) * 60;
    job.payload.script = "#!/bin/sh\nexec ./solve input\n";
    job.details = {.workFolder = "/home/user/project", .command = "/home/user/project/job.sh"};
    Shape& shape = job.request.shape;
    if (const uint64_t sort = pick(1000); sort < 780) {
      shape.cpusPerTask = among<uint64_t>({1, 1, 1, 1, 2, 2, 4, 4, 6, 8, 12, 16, 32});
      shape.constraint = sort < 40 ? "big" : "";
    } else if (sort < 880) {
      shape.gres = {{"gpu", "", among<uint64_t>({1, 1, 2, 4})}};
      shape.cpusPerTask = among<uint64_t>({2, 4, 8});
    } else if (sort < 960) {
      shape.tasks = among<uint64_t>({4, 8, 16, 24, 48, 64, 128});
    } else {
      shape.minNodes = shape.maxNodes =
          sort < 999 ? among<uint64_t>({2, 2, 4, 4, 8, 16}) : among<uint64_t>({64, 128, 512});
      shape.tasksPerNode = among<uint64_t>({8, 16, 32});
    }
    if (pick(10) == 0) {
      job.request.licenses = {{among<std::string>({"fluent", "matlab", "vcs"}), "", 1 + pick(2)}};
    }
    return job;
  }

  static Caller user(uint32_t number) {
    const std::string group = fmt::format("group{}", number % 50);
    return {{1000 + number, 1000 + (number % 50), fmt::format("user{}", number), group}, {group}};
  }

  template <typename Event>
  double timed(const std::string& name, Event event) {
    const double began = seconds();
    event();
    const double taken = seconds() - began;
    longest_[name] = std::max(longest_[name], taken);
    return taken;
  }

  double submit(uint64_t count) {
    double taken = 0;
    for (; count > 0; --count) {
      const size_t which = pick(habits_.size());
      habits_[which].token = std::to_string(++submitted_);
      const Caller caller = user(static_cast<uint32_t>(which / kHabits));
      const Call::Body call = habits_[which];
      taken += timed("submission", [&] {
        if (const Reply reply = rig_.call(caller, call); std::holds_alternative<Refusal>(reply)) {
          throw Error("{}", std::get<Refusal>(reply).message);
        }
      });
    }
    return taken;
  }

  double settle(const std::string& name, Time time = 0) {
    double taken = 0;
    for (bool hasMore = true; hasMore;) {
      taken += timed(name, [&] {
        rig_.advance(std::max(time, rig_.now()));
        hasMore = rig_.round();
      });
    }
    return taken;
  }

  double tick(const std::string& name) { return settle(name, rig_.now() + 1); }

  Reply ask(const std::string& name, const Call::Body& call) {
    Reply reply;
    timed(name, [&] { reply = rig_.call({}, call); });
    if (const auto* refusal = std::get_if<Refusal>(&reply)) {
      throw Error("{}: {}", name, refusal->message);
    }
    settle("round after " + name);
    return reply;
  }

  // What users and admins do meanwhile.
  void meddle() {
    const JobId last = rig_.cluster().lastJobId;
    ask("squeue", ListJobs{.extras = {.start = true, .terms = true}, .after = {.id = last - 5000}});
    ask("why", Explain{{last}});
    ask("sinfo", DescribeCluster{true});
    ask("sshare", DescribePolicy{DescribePolicy::Part::kShares});
    ask("sacctmgr", ChangeParties{ChangeParties::Action::kAdd, {{PartyKind::kUser, "DEFAULT", {"MaxJobs=100"}}}});
    tick("round under new limits");
    ask("drain", ChangeNodes{expandHosts(fmt::format("c[1-{}]", std::min<uint64_t>(options_.nodes / 2, 4096))),
                             ChangeNodes::Action::kDrain, "repair"});
    ask("maintenance",
        ChangeReservation{.name = "fix",
                          .settings = {"StartTime=now+2hours", "Duration=60", "Nodes=ALL", "Flags=MAINT"}});
    for (Cancel call{{.users = {user(7).user.uid}}};
         const auto progress = std::get<Done>(ask("scancel --user", call)).progress;) {
      call.progress = *progress;
    }
    tick("round before maintenance");
    timed("reconfigure", [&] { controller::reconfigure(rig_.cluster(), *rig_.cluster().config); });
    settle("round after reconfigure");
  }

  [[nodiscard]] size_t running() const { return rig_.cluster().jobs.size() - (submitted_ - starts_); }

  [[nodiscard]] double utilization() const {
    const controller::Cluster& cluster = rig_.cluster();
    double used = 0;
    double all = 0;
    for (size_t i = 0; i < cluster.nodes.size(); ++i) {
      used += static_cast<double>(cluster.scheduler->usedOn(i).cpus.size());
      all += static_cast<double>(cluster.nodes[i].hardware.cpus);
    }
    return used / all;
  }

  const Options& options_;
  std::mt19937_64 random_{1};
  std::vector<Submit> habits_;
  uint64_t submitted_ = 0;
  uint64_t starts_ = 0;
  uint64_t shares_ = 0;
  std::map<std::string, double> longest_;
  simulator::NoRecords none_;
  std::unique_ptr<Store> store_;
  simulator::Rig rig_;
};

}  // namespace
}  // namespace berth

int main(int count, char** words) {
  using namespace berth;
  try {
    Options options;
    options.lines =
        parseFlags({{"nodes", 0, "N", "Nodes", store(options.nodes, parsePositive)},
                    {"jobs", 0, "N", "Waiting jobs", store(options.jobs, parsePositive)},
                    {"starts", 0, "N", "The starts to time", store(options.starts, parsePositive)},
                    {"pace", 0, "N", "Jobs end so many times sooner", store(options.pace, parsePositive)},
                    {"database", 0, "FILE", "Also keep the records, in this new file", store(options.database)}},
                   {"bench-scale [OPTION]... [Key=Value]...", "bench-scale --nodes 10000 SkipFullNodes=NO"},
                   {words + 1, words + count});
    Bench(options).run();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "bench-scale: %s\n", error.what());
  }
  return 1;
}

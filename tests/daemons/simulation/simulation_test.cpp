// The controller's real core and store, with agents, a network and users that fail at random. A seed repeats a run.
#include "daemons/controller/core/core.hpp"
#include "daemons/store/store.hpp"
#include "tests/daemons/database.hpp"
#include "tests/daemons/simulation/simulated_node.hpp"
#include "tests/support/scratch.hpp"

namespace berth::test {
namespace {

using namespace controller;

// With kDaemons only daemons and links fail, and no job may notice. With kAll, hosts and keepers die and users meddle.
enum class Faults : uint8_t { kNone, kDaemons, kAll };

class Simulation {
 public:
  explicit Simulation(unsigned seed) : random_(seed) {
    for (const char* name : {"n1", "n2", "n3"}) {
      nodes_.push_back(std::make_unique<SimulatedNode>(name, random_));
    }
    restart();
  }

  void step(Faults faults) {
    SimulatedNode& node = *nodes_[pick(nodes_.size())];
    const size_t event = pick(faults == Faults::kNone ? 960 : 1000);
    if (event < 960) {
      work(node, event % 8, faults);
    } else if (event < 990) {
      fail(node, event % 6);
    } else if (faults == Faults::kAll) {
      harm(node, event % 10);
    }
  }

  // Empty if all is well.
  std::string violation() {
    for (const auto& node : nodes_) {
      Resources held;
      const size_t index = cluster_->indexOf(*cluster_->findNode(node->name()));
      for (const auto& [id, share] : cluster_->nodes[index].shares) {
        const Resources& resources = cluster_->jobs.at(id).run->shares.at(share).resources;
        violation_ = (held.cpus & resources.cpus).empty() ? violation_ : "a CPU is given twice";
        held.add(resources);
      }
      violation_ = held == cluster_->scheduler->usedOn(index) && held.memory <= 1000 ? violation_
                                                                                     : "the scheduler has lost count";
      violation_ += node->violation();
    }
    for (const auto& [id, family] : cluster_->families) {
      violation_ = family.running <= kThrottle ? violation_ : "an array is over its throttle";
    }
    return violation_;
  }

  [[nodiscard]] bool isDone() const {
    return cluster_->jobs.empty() && !isUncommitted_ && acknowledged_.size() == submissions_.size() &&
           std::ranges::all_of(nodes_, [](const auto& node) { return node->isIdle(); });
  }

  // Every task of every submission has ended once, as its script did unless something got in its way.
  void checkHistory(Faults faults) {
    std::map<JobId, uint64_t> tasks;
    store_.scanHistory({{}, INT64_MAX}, [&](const HistoryEntry& entry) {
      const Job job = entry.job.open();
      const uint64_t count = job.array ? job.array->places.size() : 1;
      tasks[job.family()] += job.run && job.run->willRequeue ? 0 : count;
      if (faults == Faults::kDaemons || job.state == JobState::kCompleted || job.state == JobState::kFailed) {
        EXPECT_EQ(job.state, statusOf(job.id) == 0 ? JobState::kCompleted : JobState::kFailed) << job.id;
        EXPECT_TRUE(
            nodes_.at(static_cast<size_t>(job.run->shares.at(0).node[1] - '1'))->started().contains(job.attempt()));
      }
      return true;
    });
    EXPECT_EQ(tasks.size(), submissions_.size());
    for (const auto& [index, id] : acknowledged_) {
      EXPECT_EQ(tasks[id], submissions_[index].array ? submissions_[index].array->count : 1) << id;
      EXPECT_FALSE(store_.loadPayload(id));
    }
  }

 private:
  static constexpr size_t kThrottle = 2;

  size_t pick(size_t count) { return random_() % count; }
  JobId anyJob() {
    return acknowledged_.empty()
               ? 1
               : std::next(acknowledged_.begin(), static_cast<ptrdiff_t>(pick(acknowledged_.size())))->second;
  }

  void restart() {
    store_.rollBack();
    cluster_ = restore(Config::parse("NodeName=n[1-3]\nPartitionName=p Nodes=ALL", ""), store_, now_, 0);
    isUncommitted_ = true;
    for (const auto& node : nodes_) {
      node->cutLink();
      node->upward.clear();
    }
    for (const auto& [index, id] : acknowledged_) {
      violation_ = cluster_->jobs.contains(id) || cluster_->families.contains(id) || store_.outcomeOf(id)
                       ? violation_
                       : "a job is lost";
    }
  }

  void call(ClientId client, const Call::Body& body) {
    onCall(*cluster_, client, {}, decode<Call>(encode(Call{kProtocol, body})).body);
    isUncommitted_ = true;
  }

  // A new job, or again one that has had no answer.
  void submit(Faults faults) {
    if (faults != Faults::kNone && pick(6) == 0) {
      const uint64_t nodes = 1 + (pick(5) / 4);
      Submit& job = submissions_.emplace_back(Submit{std::to_string(submissions_.size()), "job"});
      job.request = {
          .shape = {.minNodes = nodes, .maxNodes = nodes, .cpusPerTask = 1 + pick(3), .memoryPerCpu = 1 + pick(330)},
          .isBatch = true};
      job.mayRequeue = pick(4) > 0;
      job.payload.script = "script";
      job.array =
          pick(5) == 0 ? std::optional(ArrayPart::parse(fmt::format("0-{}%{}", pick(5), kThrottle))) : std::nullopt;
      job.dependency = pick(4) == 0 && !acknowledged_.empty() ? Dependency::parse(fmt::format("afterany:{}", anyJob()))
                                                              : Dependency();
    }
    for (size_t index = 0; index < submissions_.size(); ++index) {
      if (!acknowledged_.contains(index) && pick(2) == 0) {
        call(index + 1, submissions_[index]);
      }
    }
  }

  void finishRound() {
    const Actions actions = settle(*cluster_);
    store_.commit();
    isUncommitted_ = false;
    for (const auto& [name, order] : actions.orders) {
      if (SimulatedNode& node = *nodes_.at(static_cast<size_t>(name[1] - '1')); node.isLinked()) {
        node.downward.push_back(order);
      }
    }
    for (const auto& [client, reply] : actions.replies) {
      // Some replies are lost.
      if (const auto* submitted = std::get_if<Submitted>(&reply); submitted != nullptr && pick(5) > 0) {
        violation_ = acknowledged_.emplace(client - 1, submitted->job).first->second == submitted->job
                         ? violation_
                         : "a retry gave another job";
      }
    }
  }

  void hear(SimulatedNode& node) {
    Node& known = *cluster_->findNode(node.name());
    isUncommitted_ = isUncommitted_ || !node.upward.empty();
    if (!node.upward.empty()) {
      onNodeMessage(*cluster_, known, node.upward.front());
      node.upward.pop_front();
    } else if (!node.isLinked() && pick(3) == 0) {
      onDisconnected(*cluster_, known, now_.steady);
      node.connect();
    }
  }

  void work(SimulatedNode& node, size_t kind, Faults faults) {
    const std::array<std::function<void()>, 8> kinds = {[&] { pick(3) == 0 ? submit(faults) : node.runKeeper(); },
                                                        [&] { finishRound(); },
                                                        [&] { hear(node); },
                                                        [&] { node.hearController(); },
                                                        [&] { node.runKeeper(); },
                                                        [&] { node.hearKeeper(); },
                                                        [&] { node.hearKeeper(); },
                                                        [&] { node.endJob(); }};
    kinds.at(kind)();
  }

  void fail(SimulatedNode& node, size_t kind) {
    if (kind == 0 && pick(2) == 0) {  // the disk fails at the commit, or the controller dies before it
      settle(*cluster_);
      restart();
    } else if (kind == 0) {  // it dies after the commit
      finishRound();
      restart();
    } else if (kind < 3) {
      kind == 1 ? node.cutLink() : node.killAgent();
    }
  }

  void harm(SimulatedNode& node, size_t kind) {
    if (kind < 4) {
      kind == 0 ? node.reboot() : node.killKeeper();
    } else if (kind < 6) {  // it stays away for too long
      node.cutLink();
      node.upward.clear();
      onDisconnected(*cluster_, *cluster_->findNode(node.name()), now_.steady - 1000);
      advance(*cluster_, now_ = {now_.wall + 1, now_.steady + 1});
    } else if (kind < 8) {
      call(0, Cancel{{{{anyJob(), kind == 6 ? IndexSet::range(1, 2) : IndexSet()}}}});
    } else {
      call(0, ChangeJobs{{{anyJob()}}, ChangeJobs::Action::kRequeue});
    }
  }

  std::mt19937 random_;
  Now now_{1'000'000, 1};
  Store store_{openDatabase()};
  std::unique_ptr<Cluster> cluster_;
  bool isUncommitted_ = false;
  std::vector<std::unique_ptr<SimulatedNode>> nodes_;
  std::vector<Submit> submissions_;
  std::map<size_t, JobId> acknowledged_;
  std::string violation_;
};

void simulate(Faults faults) {
  const uint64_t seeds = parseNumber(variable(userEnvironment(), "BERTH_SEEDS")).value_or(25);
  for (unsigned seed = 0; seed < seeds && !testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Simulation simulation(seed);
    for (int step = 0; step < 4000 || !simulation.isDone(); ++step) {
      simulation.step(step < 4000 ? faults : Faults::kNone);
      ASSERT_EQ(simulation.violation(), "") << "at step " << step;
      ASSERT_LT(step, 200'000) << "the jobs never end";
    }
    simulation.checkHistory(faults);
  }
}

TEST(Simulated, NoJobNoticesDaemonsOrLinksFailing) { simulate(Faults::kDaemons); }

TEST(Simulated, NoJobIsLostOrDoubledWhenHostsFailToo) { simulate(Faults::kAll); }

}  // namespace
}  // namespace berth::test

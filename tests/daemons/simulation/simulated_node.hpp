#pragma once

#include <deque>
#include <memory>
#include <random>
#include <set>

#include "daemons/agent/roster.hpp"

namespace berth::test {

// What the job's script exits with, if it is left alone.
inline int32_t statusOf(JobId job) { return job % 3 == 0 ? 1 << 8 : 0; }

// The agent's real roster, over keepers and sockets that are simulated.
class SimulatedNode : public agent::Keepers {
 public:
  SimulatedNode(std::string name, std::mt19937& random) : name_(std::move(name)), random_(random) { startAgent(); }

  // Each does nothing where it does not apply.
  void connect();
  void cutLink();
  void hearController();
  void runKeeper();
  void hearKeeper();
  void endJob();
  void killKeeper();
  void killAgent();
  void reboot();

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] bool isLinked() const { return isLinked_; }
  [[nodiscard]] bool isIdle() const { return roster_->holdings().empty(); }
  // Empty unless an attempt has started twice, or two that run have the same CPU.
  [[nodiscard]] const std::string& violation() const { return violation_; }
  [[nodiscard]] const std::set<Attempt>& started() const { return started_; }

  std::deque<Order> downward;
  std::deque<Upward> upward;

  agent::KeeperId assign(const Attempt& attempt) override;
  void record(agent::KeeperId keeper, const Attempt& attempt) override { keepers_.at(keeper).record = attempt; }
  void send(agent::KeeperId keeper, const Order& order) override;
  void dismiss(agent::KeeperId keeper, bool isReusable) override;

 private:
  struct Socket {
    std::deque<Order> orders;
    std::deque<Holding> reports;
    bool isAccepted = false;
    bool isClosed = false;  // by the agent
  };

  struct Keeper {
    std::optional<Attempt> record;
    std::deque<Socket> sockets;  // the keeper serves the first, and the present agent has the last
    std::optional<Holding> holding;
    IndexSet cpus;
    bool hasScript = false;
    bool isAlive = true;
    bool isWatched = true;
  };

  void startAgent();
  Keeper* anyKeeper();
  void obey(Keeper& keeper, const Order& order);
  static void report(Keeper& keeper);

  std::string name_;
  std::mt19937& random_;
  int boots_ = 0;
  bool isLinked_ = false;
  std::unique_ptr<agent::Roster> roster_;
  std::map<agent::KeeperId, Keeper> keepers_;
  agent::KeeperId lastKeeper_ = 0;
  std::vector<agent::KeeperId> idle_;
  std::set<Attempt> started_;
  std::string violation_;
};

}  // namespace berth::test

#pragma once

#include <random>

#include "common/error.hpp"
#include "daemons/simulator/rig.hpp"
#include "daemons/store/store.hpp"

namespace berth::test {

constexpr Time kMonday = 1'798'416'000;  // 2026-12-28, 00:00 UTC

// The real core and store, with simulated agents and a clock that the test moves.
class World {
 public:
  struct Event {
    Time time = 0;
    JobId job = 0;
    std::string shares;
    bool operator==(const Event&) const = default;
  };

  explicit World(const std::string& configuration, Time start = kMonday);

  // With sbatch's flags. It runs for so long, or else to its limit. Throws if it is refused.
  JobId submit(const std::string& flags, const std::string& user = "ann", Seconds run = kDurationLimit);
  // As root, with scontrol's words.
  std::string update(const std::string& words);
  std::string reserve(const std::string& words);
  void setParty(PartyKind kind, const std::string& name, const std::string& settings);
  Reply call(const Call::Body& body, const std::string& user = "root");

  void pass(Time seconds);
  void restart();

  [[nodiscard]] Time now() const { return rig_.now(); }
  [[nodiscard]] controller::Cluster& cluster() const { return rig_.cluster(); }
  // As a listing has it, or else the history.
  Job job(JobId id);
  std::string state(JobId id);
  std::string nodes(JobId id);
  std::string why(JobId id);
  // Since the world began. Below zero if it has not.
  Time startOf(JobId id);

  std::vector<Event> starts;
  std::function<void(const Job&)> onStart;
  std::function<void()> onSettled;

 private:
  void settle();

  std::string configuration_;
  Time start_;
  Store store_{openSqlite(":memory:")};
  std::map<JobId, Seconds> runs_;
  uint64_t tokens_ = 0;
  simulator::Rig rig_;
};

}  // namespace berth::test

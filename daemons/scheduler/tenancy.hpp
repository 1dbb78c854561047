#pragma once

#include "daemons/scheduler/queue/demand.hpp"

namespace berth::sched {

struct State;

// The running jobs of one partition and QOS, if some job could preempt them.
struct Caste {
  const PartitionConfig* partition = nullptr;
  const Member* qos = nullptr;

  [[nodiscard]] int64_t tier() const;
};

// Jobs of a higher one go first.
inline int64_t tierOf(const PartitionConfig& partition, int64_t qosLevel) {
  return (static_cast<int64_t>(partition.tier) << 32) + qosLevel;
}

// Whether jobs of a higher tier may preempt its own.
bool yieldsToTiers(const PartitionConfig& partition, const Settings& settings);

// The jobs that have nodes, and all that is charged for them.
class Tenancy {
 public:
  explicit Tenancy(State& state) : state_(state) {}

  // The job stays where it is until it has finished.
  void occupy(const Job& job);
  void vacate(const Job& job, HostId host);
  void finish(const Job& job);
  // After a change of its limit, or a suspension or preemption.
  void update(const Job& job);
  // The same for a job that is ending, but only if it is still there at the next pass.
  void noteEnding(const Job& job) { ending_.push_back(job.id); }
  void catchUp();
  // After a change in who may preempt whom.
  void recast();

  // A suspended job whose CPUs are its own again.
  std::optional<JobId> nextToResume();
  // Whether its jobs may preempt those of some other partition.
  [[nodiscard]] bool hasPreyBelow(const PartitionConfig& partition) const;

 private:
  struct Running {
    const Job* job = nullptr;
    Payer* payer = nullptr;
    const Caste* caste = nullptr;
    Usage usage{};
    std::vector<Seats> seats;
    Time end = 0;
    Time chargedSince = 0;  // zero while it is not charged
  };

  const Caste* casteOf(const Running& running);
  void moveIn(Running& running);
  void charge(Running& running, bool isCharged, Time until);
  [[nodiscard]] bool mayResume(const Running& running) const;

  State& state_;
  std::unordered_map<JobId, Running> running_;
  std::map<std::pair<std::string, std::string>, Caste> castes_;
  std::set<std::string> preyQos_;
  std::vector<JobId> ending_;
  std::set<std::pair<int64_t, JobId>> toResume_;  // the highest tier first
};

}  // namespace berth::sched

#pragma once

#include <map>
#include <set>

#include "daemons/model/config.hpp"
#include "daemons/model/job.hpp"

namespace berth {

// A node, as the scheduler sees it.
struct Host {
  const NodeConfig* config = nullptr;
  bool isOpen = false;  // for new jobs
  Resources total;      // no CPUs until its hardware is known
  Resources used;
  Resources free;
};

// Decides which job starts next, and where. In each partition jobs go by niceness, then by arrival. The first that has
// to wait for resources holds up the rest, and keeps later jobs of other partitions off its partition's nodes. A job
// that the open nodes could never run holds up nobody.
class Scheduler {
 public:
  struct Start {
    JobId job = 0;
    std::string partition;
    std::vector<Share> shares;
  };

  // The configuration outlives it. Hosts have the numbers of its nodes.
  explicit Scheduler(const Config& config);

  [[nodiscard]] const Host& host(size_t index) const { return hosts_[index]; }
  void setHost(size_t index, bool isOpen, const Resources& total);
  void take(size_t index, const Resources& resources);
  void giveBack(size_t index, const Resources& resources);
  // After a partition's state has changed.
  void reconsider();

  // A job is in the queue while only resources keep it from starting. It must not change meanwhile.
  void enqueue(const Job& job);
  void dequeue(const Job& job);

  // The caller takes the resources and dequeues the job.
  std::optional<Start> next();

  [[nodiscard]] Reason whyWaiting(const Job& job) const;

  enum class Hosts : uint8_t { kAll, kOpen, kFreeNow };
  // Whether the partition could run it on those hosts. With kAll, hosts of unknown size are given the benefit of doubt.
  [[nodiscard]] bool couldRun(const Request& request, const PartitionConfig& partition, Hosts among) const;

 private:
  using Rank = std::pair<int32_t, JobId>;

  // Jobs with the same request wait or go for the same reasons, so only the first is looked at.
  struct Kind {
    std::set<JobId> jobs;
    Reason parkedFor = Reason::kNone;
  };

  struct Queue {
    const PartitionConfig* partition = nullptr;
    std::vector<size_t> hosts;  // lightest first
    std::map<const Request*, Kind> kinds;
    std::map<Rank, const Request*> heads;  // of the kinds that are not parked
  };

  template <typename Self, typename Visit>
  static void forEachQueue(Self& self, const Request& request, Visit visit);
  static void setHead(Queue& queue, const Request& request, const Kind& kind, bool isHead);
  [[nodiscard]] std::optional<std::vector<Share>> placeIn(const Queue& queue, const Request& request, Hosts among,
                                                          const std::vector<bool>& kept) const;
  void unpark();

  std::vector<Host> hosts_;
  std::map<std::string, Queue, std::less<>> queues_;
  bool mayStartMore_ = false;
  bool mayUnpark_ = false;
};

}  // namespace berth

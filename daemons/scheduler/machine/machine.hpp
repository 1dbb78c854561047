#pragma once

#include <list>
#include <unordered_map>

#include "daemons/model/job.hpp"
#include "daemons/scheduler/machine/calendar.hpp"
#include "daemons/scheduler/machine/licenses.hpp"
#include "daemons/scheduler/machine/shelves.hpp"
#include "daemons/scheduler/placement/placer.hpp"
#include "daemons/scheduler/scheduler.hpp"

namespace berth::sched {

struct Caste;

// A job's part of a node.
struct Tenant {
  JobId id = 0;
  const Job* job = nullptr;
  const Resources* resources = nullptr;
  Time end = 0;
  const Caste* caste = nullptr;  // if it can be preempted
  bool isLeaving = false;
};

// What the configuration says of a node.
struct Traits {
  Words features;
  uint64_t weight = 0;
  std::vector<size_t> partitions;
  std::vector<License*> licenses;  // those that serve only some nodes
  auto operator<=>(const Traits&) const = default;
};

// Nodes that are alike in all but their use. A job is matched against pools, and not against each node.
struct Pool {
  struct Yielding {
    // The latest to have started come first.
    using Tenants = std::set<std::tuple<Time, JobId, HostId>, std::greater<>>;

    Tenants tenants;
    int64_t cpus = 0;
  };

  const Traits* traits = nullptr;
  Hardware hardware;
  Calendar calendar;
  Resources total;  // no CPUs until its hardware is known
  Amount size;

  std::set<HostId> open;  // the busy ones too
  std::set<HostId> closed;
  // Of the open ones.
  Shelves shelves;
  int64_t freeCpus = 0;
  std::map<Time, std::vector<HostId>> byFirstEnd;  // in periods of about a minute, by their beginning
  std::map<const Caste*, Yielding> yielding;       // those that are leaving have no caste

  [[nodiscard]] Offer idleOffer(HostId host = kNoHost) const { return {host, &hardware, &total, size}; }
  // Nothing if its nodes are too small.
  [[nodiscard]] std::optional<Need> needFor(const Placer& placer, const Load& load) const;
};

struct Host {
  Pool* pool = nullptr;
  Service service = Service::kClosed;
  bool isShared = false;  // a suspended job has lent out its CPUs
  Timeline timeline;
  Resources used;
  std::vector<Tenant> tenants;
  // Where its pool has it.
  std::array<Shelves::Place, 2> places;
  Time period = kNever;
};

// The nodes: who is on each, what each is booked for, and the indexes by which a search finds them.
class Machine {
 public:
  // What a tenant is left with.
  enum class Keeps : uint8_t { kAll, kAllButCpus, kNothing };

  // Both outlive it.
  Machine(const Config& config, std::vector<License>& licenses);

  [[nodiscard]] size_t size() const { return hosts_.size(); }
  [[nodiscard]] const Host& operator[](HostId id) const { return hosts_[id]; }
  [[nodiscard]] HostId hostNamed(std::string_view name) const;
  [[nodiscard]] const std::list<Pool>& pools() const { return pools_; }
  // Changes whenever a node goes to another pool, opens or closes.
  [[nodiscard]] uint64_t version() const { return version_; }

  // If its hardware changes, it must have no booking.
  void setHost(HostId id, Service service, const Hardware& hardware);
  // It has to outlive its time here.
  void reserve(const Reserved& reserved, bool isOn);

  void moveIn(HostId id, const Tenant& tenant);
  void moveOut(HostId id, JobId job);
  // A tentative booking is left out of the indexes. It has to be gone before anything else changes.
  void book(HostId id, const Booking& booking, const Amount& amount, bool isTentative);
  void unbook(HostId id, const Booking& booking, bool isTentative);

  // The node's timeline and the CPUs in use, as they would be.
  [[nodiscard]] std::pair<Timeline, IndexSet> imagine(HostId id,
                                                      const std::function<Keeps(const Tenant&)>& keeps) const;

 private:
  Pool* findPool(const Traits* traits, const Hardware& hardware, const Calendar& calendar);
  Pool& poolFor(const Traits* traits, const Hardware& hardware, const Calendar& calendar);
  void regroup(HostId id, Pool& pool, Service service);
  void index(HostId id);
  void listTenant(HostId id, const Tenant& tenant, bool isListed);
  void recount(HostId id);

  std::set<Traits> traits_;
  std::list<Pool> pools_;
  std::multimap<const Traits*, std::list<Pool>::iterator> poolsByTraits_;
  std::vector<Host> hosts_;
  std::vector<uint32_t> placeInPeriod_;
  std::unordered_map<std::string_view, HostId> byName_;
  uint64_t version_ = 1;
};

}  // namespace berth::sched

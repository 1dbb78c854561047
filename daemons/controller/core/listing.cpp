#include "daemons/controller/core/listing.hpp"

#include <algorithm>
#include <cmath>

#include "common/error.hpp"
#include "common/text.hpp"
#include "daemons/controller/core/queue.hpp"
#include "daemons/model/host_list.hpp"
#include "daemons/model/named_jobs.hpp"
#include "daemons/wire/overloaded.hpp"

namespace berth::controller {
namespace {

// A page takes about a millisecond.
constexpr size_t kJobsLookedAt = 2048;
constexpr size_t kNodesInPage = 4096;
constexpr size_t kPageBytes = size_t{1} << 20;

bool isByUsersAndTimes(JobFilter filter) {
  filter.users.clear();
  bool hasMore = false;
  filter.fields([&](const auto&... tests) {
    const Overloaded isSet{[](Time) { return false; }, [](const auto& list) { return !list.empty(); }};
    hasMore = (isSet(tests) || ...);
  });
  return !hasMore;
}

// Most listings ask only for users and times, which need no decoding.
bool passes(const HistoryEntry& entry, const JobFilter& filter, bool isPlain) {
  if (!filter.users.empty() && !std::ranges::contains(filter.users, entry.owner)) {
    return false;
  }
  return (isPlain && (filter.until == 0 || entry.ended <= filter.until)) || filter.passes(entry.job.open());
}

class Pager {
 public:
  Pager(const Cluster& cluster, const ListJobs& call) : cluster_(cluster), call_(call) { page.now = cluster.now.wall; }

  // Both return whether there is room for more.
  bool add(const Job& job) {
    if (call_.filter.passes(job)) {
      keep(pack(shown(cluster_, job, call_.extras)));
    }
    return advance({.id = job.id});
  }
  // An ended attempt has nothing to hide or to add, so it goes as it is stored.
  bool add(HistoryEntry entry, bool isWanted) {
    if (isWanted) {
      keep(std::move(entry.job));
    }
    return advance(entry.place);
  }

  JobPage page;

 private:
  void keep(Packed<Job> job) { bytes_ += page.jobs.emplace_back(std::move(job)).bytes.size(); }

  bool advance(const Bookmark& place) {
    if (++seen_ == kJobsLookedAt || bytes_ > kPageBytes) {
      page.next = place;
    }
    return !page.next;
  }

  const Cluster& cluster_;
  const ListJobs& call_;
  size_t seen_ = 0;
  size_t bytes_ = 0;
};

void listQueue(const Cluster& cluster, const ListJobs& call, Pager& pager) {
  if (call.filter.jobs.empty()) {
    auto next = cluster.jobs.after(call.after.id);
    while (next != cluster.jobs.end() && pager.add(next->second)) {
      ++next;
    }
    return;
  }
  std::set<JobId> ids;
  const NamedJobs named(call.filter.jobs);
  for (const auto& [id, selector] : named.byId()) {
    std::ranges::copy(select(cluster, selector), std::inserter(ids, ids.end()));
  }
  for (auto next = ids.upper_bound(call.after.id); next != ids.end() && pager.add(cluster.jobs.at(*next));) {
    ++next;
  }
}

void listHistory(Cluster& cluster, const ListJobs& call, Pager& pager) {
  Records& records = cluster.records;
  const bool isRecent = call.source == ListJobs::Source::kRecentlyEnded;
  const Time since = isRecent ? cluster.now.wall - static_cast<Time>(cluster.settings().minJobAge) : call.filter.since;
  const auto from = [&](JobId family) { return std::max(call.after, Bookmark{family, INT64_MIN}); };
  if (call.filter.jobs.empty()) {
    const JobFilter& filter = call.filter;
    const bool isPlain = isByUsersAndTimes(filter);
    const auto [first, last] = records.familiesDuring(since, filter.until);
    records.scanHistory(
        {from(first), last, filter.users.size() == 1 ? std::optional(filter.users[0]) : std::nullopt, since},
        [&](HistoryEntry entry) {
          const bool isWanted = entry.ended >= since && passes(entry, filter, isPlain);
          return pager.add(std::move(entry), isWanted);
        });
    return;
  }
  const NamedJobs named(call.filter.jobs);
  std::set<JobId> families;
  for (const auto& [id, selector] : named.byId()) {
    families.insert(records.familyOf(id));
  }
  for (auto next = families.lower_bound(call.after.family); next != families.end() && !pager.page.next; ++next) {
    records.scanHistory({from(*next), *next}, [&](HistoryEntry entry) {
      const Job job = entry.job.open();
      const bool isWanted = job.ended >= since && named.has(job) && call.filter.passes(job);
      return pager.add(std::move(entry), isWanted);
    });
  }
}

void addOutlook(const Cluster& cluster, const Job& job, const Extras& extras, Job& copy) {
  const sched::Scheduler& scheduler = *cluster.scheduler;
  copy.priority = 0;
  if (job.hold != Reason::kNone) {
    copy.reason = job.hold;
    return;
  }
  const auto [priority, terms] = scheduler.priorityOf(job);
  copy.priority = priority;
  if (job.reason == Reason::kNone) {
    const auto found = cluster.reservations.find(job.request->reservation);
    const bool hasLostIt = !job.request->reservation.empty() &&
                           (found == cluster.reservations.end() || !found->second.admits(*job.request));
    copy.reason = hasLostIt ? Reason::kReservationDeleted : scheduler.whyWaiting(job);
  }
  if (extras.terms) {
    terms.fields(
        [&](auto... numbers) { copy.outlook.emplace().terms = {std::lround(std::clamp(numbers, -1e18, 1e18))...}; });
  }
  const std::optional<sched::Forecast> forecast =
      extras.start && job.reason == Reason::kNone ? scheduler.forecastOf(job) : std::nullopt;
  if (forecast && forecast->isKnown(cluster.now.wall)) {
    Outlook& outlook = copy.outlook ? *copy.outlook : copy.outlook.emplace();
    outlook.start = forecast->start;
    outlook.nodes = forecast->nodes;
  }
}

ReservationView viewOf(const Cluster& cluster, const Reservation& reservation) {
  ReservationView view{reservation, reservation.occurrenceAfter(cluster.now.wall)};
  view.isActive = view.next.begin <= cluster.now.wall;
  for (const std::string& name : expandHosts(reservation.nodes)) {
    const std::optional<size_t> host = cluster.scheduler->findHost(name);
    view.cpus += host ? cluster.nodes[*host].hardware.cpus : 0;
  }
  return view;
}

NodeView viewOf(const Cluster& cluster, const Node& node) {
  const NodeConfig& config = *node.config;
  const MemberEntry& entry = cluster.members.of(config.name);
  NodeView view{.record = node.record,
                .hardware = node.hardware,
                .features = config.features,
                .weight = config.weight,
                .vitals = node.vitals,
                .isConnected = node.isConnected,
                .isLost = node.isLost,
                .busyReason = node.whyBusy(),
                .vnode = config.vnode,
                .comment = entry.comment,
                .refusal = node.refusal.empty() ? node.inventoryProblem : node.refusal,
                .machine = entry.machine};
  if (config.vnode && !config.vnode->outage.empty()) {
    view.record.isDown = true;
    view.record.reason = config.vnode->outage + (node.record.reason.empty() ? "" : "; " + node.record.reason);
  }
  return view;
}

ShareView viewOf(const sched::Standing& standing) {
  const Party& party = standing.party;
  const auto whole = [](double number) { return static_cast<uint64_t>(std::llround(number)); };
  return {standing.kind,
          party.name,
          party.accounts,
          party.shares,
          party.target ? std::optional(whole(party.target->percent * 1e4)) : std::nullopt,
          party.target.value_or(FairShareTarget()).bound,
          whole(standing.usage),
          whole(standing.fraction * 1e6),
          std::lround(standing.priority),
          standing.parts};
}

}  // namespace

Job shown(const Cluster& cluster, const Job& job, const Extras& extras) {
  Job copy{job.id,          job.name,    job.request,        extras.details ? job.details : Packed<Details>(),
           job.submitted,   job.begin,   job.ended,          job.state,
           job.hold,        job.reason,  job.launchFailures, job.restarts,
           job.cancelledBy, job.note,    job.array,          job.dependency,
           job.run,         job.priority};
  if (copy.run) {
    copy.run->steps.clear();
  }
  if (job.state == JobState::kPending) {
    addOutlook(cluster, job, extras, copy);
  }
  return copy;
}

JobPage listJobs(Cluster& cluster, const ListJobs& call) {
  Pager pager(cluster, call);
  if (call.source == ListJobs::Source::kQueue) {
    listQueue(cluster, call, pager);
  } else {
    listHistory(cluster, call, pager);
  }
  return std::move(pager.page);
}

PolicyView describePolicy(const Cluster& cluster, const DescribePolicy& call) {
  using Part = DescribePolicy::Part;
  PolicyView view;
  if (call.part == Part::kParties) {
    for (const auto& [key, written] : cluster.scheduler->parties().entries()) {
      view.parties.push_back({key.first, key.second, wordsOf(written)});
    }
  } else if (call.part == Part::kReservations) {
    for (const auto& [name, reservation] : cluster.reservations) {
      view.reservations.push_back(viewOf(cluster, reservation));
    }
  } else if (call.part == Part::kLicenses) {
    for (const int64_t free : cluster.scheduler->freeLicenses()) {
      view.licenses.push_back({cluster.config->licenses[view.licenses.size()], free});
    }
  } else {
    for (const sched::Standing& standing : cluster.scheduler->standings()) {
      view.shares.push_back(viewOf(standing));
    }
  }
  return view;
}

ClusterView describeCluster(const Cluster& cluster, const DescribeCluster& call) {
  ClusterView view;
  if (call.firstNode == 0) {
    view = {wordsOf(cluster.settings().written), cluster.config->partitions};
    view.controllers = cluster.controllers;
    for (const auto& [name, login] : cluster.logins) {
      view.logins.push_back(viewOf(cluster, login));
    }
  }
  size_t i = call.withNodes ? call.firstNode : SIZE_MAX;
  for (; i < cluster.nodes.size() && view.nodes.size() < kNodesInPage; ++i) {
    NodeView& node = view.nodes.emplace_back(viewOf(cluster, cluster.nodes[i]));
    const Reservation* reservation = cluster.scheduler->reservationOn(i);
    node.used = cluster.scheduler->usedOn(i);
    node.isCompleting = !cluster.nodes[i].strays.empty() || cluster.scheduler->hasEndingJob(i);
    node.isReserved = reservation != nullptr;
    node.isInMaintenance = reservation != nullptr && reservation->isMaintenance;
  }
  view.hasMoreNodes = i < cluster.nodes.size();
  return view;
}

}  // namespace berth::controller

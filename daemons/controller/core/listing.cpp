#include "daemons/controller/core/listing.hpp"

#include <algorithm>

#include "common/error.hpp"
#include "common/text.hpp"
#include "daemons/controller/core/queue.hpp"

namespace berth::controller {
namespace {

// A page takes about a millisecond.
constexpr size_t kJobsLookedAt = 2048;
constexpr size_t kPageBytes = size_t{1} << 20;

template <typename List, typename Item>
bool allows(const List& list, const Item& item) {
  return list.empty() || std::ranges::find(list, item) != list.end();
}

class Pager {
 public:
  Pager(const Cluster& cluster, const ListJobs& call) : cluster_(cluster), call_(call) { page.now = cluster.now.wall; }

  // Returns whether there is room for more.
  bool add(const Bookmark& place, const Job& job, bool isWanted) {
    if (isWanted && passes(job, call_.filter)) {
      bytes_ += page.jobs.emplace_back(pack(shown(cluster_, job, call_.withDetails))).bytes.size();
    }
    if (++seen_ == kJobsLookedAt || bytes_ > kPageBytes) {
      page.next = place;
    }
    return !page.next;
  }

  JobPage page;

 private:
  const Cluster& cluster_;
  const ListJobs& call_;
  size_t seen_ = 0;
  size_t bytes_ = 0;
};

void listQueue(const Cluster& cluster, const ListJobs& call, Pager& pager) {
  if (call.filter.jobs.empty()) {
    auto next = cluster.jobs.upper_bound(call.after.id);
    while (next != cluster.jobs.end() && pager.add({.id = next->first}, next->second, true)) {
      ++next;
    }
    return;
  }
  std::set<JobId> ids;
  for (const Selector& selector :
       std::set(call.filter.jobs.begin(), call.filter.jobs.end(), [](const Selector& a, const Selector& b) {
         return std::tie(a.id, a.tasks.bounds) < std::tie(b.id, b.tasks.bounds);
       })) {
    std::ranges::copy(select(cluster, selector), std::inserter(ids, ids.end()));
  }
  for (auto next = ids.upper_bound(call.after.id);
       next != ids.end() && pager.add({.id = *next}, cluster.jobs.at(*next), true);) {
    ++next;
  }
}

void listHistory(Cluster& cluster, const ListJobs& call, Pager& pager) {
  Records& records = cluster.records;
  const bool isRecent = call.source == ListJobs::Source::kRecentlyEnded;
  const Time since = isRecent ? cluster.now.wall - static_cast<Time>(cluster.settings().minJobAge) : call.filter.since;
  const auto from = [&](JobId family) { return std::max(call.after, Bookmark{family, INT64_MIN}); };
  if (call.filter.jobs.empty()) {
    records.scanHistory(
        from(records.firstFamilyEndedSince(since)), INT64_MAX,
        [&](const Bookmark& place, const Job& job) { return pager.add(place, job, job.ended >= since); });
    return;
  }
  std::map<JobId, std::vector<const Selector*>> byFamily;
  for (const Selector& selector : call.filter.jobs) {
    byFamily[records.familyOf(selector.id)].push_back(&selector);
  }
  for (auto next = byFamily.lower_bound(call.after.family); next != byFamily.end() && !pager.page.next; ++next) {
    records.scanHistory(from(next->first), next->first, [&](const Bookmark& place, const Job& job) {
      return pager.add(place, job,
                       job.ended >= since && std::ranges::any_of(next->second, [&](const Selector* selector) {
                         return job.isNamedBy(*selector);
                       }));
    });
  }
}

}  // namespace

Job shown(const Cluster& cluster, const Job& job, bool withDetails) {
  Job copy{job.id,          job.name,   job.request,        withDetails ? job.details : Packed<Details>(),
           job.submitted,   job.begin,  job.ended,          job.state,
           job.hold,        job.reason, job.launchFailures, job.restarts,
           job.cancelledBy, job.note,   job.array,          job.dependency,
           job.run};
  if (copy.run) {
    copy.run->steps.clear();
  }
  if (job.state == JobState::kPending && job.reason == Reason::kNone) {
    copy.reason = cluster.scheduler->whyWaiting(job);
  }
  return copy;
}

bool passes(const Job& job, const JobFilter& filter) {
  const Request& request = *job.request;
  const auto isWantedPartition = [&](const std::string& name) { return allows(filter.partitions, name); };
  const auto isWantedNode = [&](const Share& share) { return std::ranges::binary_search(filter.nodes, share.node); };
  return allows(filter.users, request.user.uid) && allows(filter.states, job.shownState()) &&
         allows(filter.names, job.name) && allows(filter.accounts, request.account) &&
         (filter.until == 0 || job.submitted <= filter.until) &&
         (filter.partitions.empty() ||
          std::ranges::any_of(split(job.run ? job.run->partition : request.partitions, ','), isWantedPartition)) &&
         (filter.nodes.empty() || (job.run && std::ranges::any_of(job.run->shares, isWantedNode)));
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

ClusterView describeCluster(const Cluster& cluster, const DescribeCluster& call) {
  ClusterView view{.partitions = cluster.config->partitions};
  for (const auto& [key, value] : cluster.settings().written) {
    view.settings.push_back(fmt::format("{}={}", key, value));
  }
  for (size_t i = 0; call.withNodes && i < cluster.nodes.size(); ++i) {
    const Node& node = cluster.nodes[i];
    const NodeConfig& config = cluster.config->nodes[i];
    const bool isCompleting = !node.strays.empty() || std::ranges::any_of(node.shares, [&](const auto& share) {
      return cluster.jobs.at(share.first).state != JobState::kRunning;
    });
    view.nodes.push_back({node.record, node.hardware, config.features, config.weight, cluster.scheduler->host(i).used,
                          node.vitals, node.isConnected, node.isLost, isCompleting});
  }
  return view;
}

}  // namespace berth::controller

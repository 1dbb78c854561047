#include "daemons/scheduler/scheduler.hpp"

#include <algorithm>

#include "daemons/model/host_list.hpp"
#include "daemons/scheduler/placement.hpp"

namespace berth {
namespace {

void updateFree(Host& host) {
  host.free = host.total;
  host.free.remove(host.used);
}

}  // namespace

Scheduler::Scheduler(const Config& config) {
  for (const NodeConfig& node : config.nodes) {
    hosts_.push_back({&node});
  }
  for (const PartitionConfig& partition : config.partitions) {
    Queue& queue = queues_[partition.name];
    queue.partition = &partition;
    for (const std::string& name : expandHosts(partition.nodes)) {
      const auto node = std::ranges::lower_bound(config.nodes, name, isNaturallyBefore, &NodeConfig::name);
      queue.hosts.push_back(static_cast<size_t>(node - config.nodes.begin()));
    }
    std::ranges::stable_sort(queue.hosts, {}, [&](size_t index) { return config.nodes[index].weight; });
  }
}

void Scheduler::setHost(size_t index, bool isOpen, const Resources& total) {
  Host& host = hosts_[index];
  if (host.isOpen != isOpen || host.total != total) {
    host.isOpen = isOpen;
    host.total = total;
    updateFree(host);
    reconsider();
  }
}

void Scheduler::take(size_t index, const Resources& resources) {
  hosts_[index].used.add(resources);
  updateFree(hosts_[index]);
}

void Scheduler::giveBack(size_t index, const Resources& resources) {
  hosts_[index].used.remove(resources);
  updateFree(hosts_[index]);
  mayStartMore_ = true;
}

void Scheduler::reconsider() { mayStartMore_ = mayUnpark_ = true; }

template <typename Self, typename Visit>
void Scheduler::forEachQueue(Self& self, const Request& request, Visit visit) {
  for (std::string_view rest = request.partitions; !rest.empty();) {
    const std::string_view name = rest.substr(0, rest.find(','));
    if (const auto queue = self.queues_.find(name); queue != self.queues_.end()) {
      visit(queue->second);
    }
    rest.remove_prefix(std::min(name.size() + 1, rest.size()));
  }
}

void Scheduler::setHead(Queue& queue, const Request& request, const Kind& kind, bool isHead) {
  if (kind.jobs.empty() || kind.parkedFor != Reason::kNone) {
    return;
  }
  const Rank rank(request.nice, *kind.jobs.begin());
  if (isHead) {
    queue.heads.emplace(rank, &request);
  } else {
    queue.heads.erase(rank);
  }
}

void Scheduler::enqueue(const Job& job) {
  forEachQueue(*this, *job.request, [&](Queue& queue) {
    Kind& kind = queue.kinds[&*job.request];
    const bool isFirst = kind.jobs.empty() || job.id < *kind.jobs.begin();
    if (isFirst) {
      setHead(queue, *job.request, kind, false);
    }
    kind.jobs.insert(kind.jobs.end(), job.id);
    if (isFirst) {
      setHead(queue, *job.request, kind, true);
      mayStartMore_ = true;
    }
  });
}

void Scheduler::dequeue(const Job& job) {
  forEachQueue(*this, *job.request, [&](Queue& queue) {
    const auto found = queue.kinds.find(&*job.request);
    if (found == queue.kinds.end() || !found->second.jobs.contains(job.id)) {
      return;
    }
    setHead(queue, *job.request, found->second, false);
    found->second.jobs.erase(job.id);
    setHead(queue, *job.request, found->second, true);
    if (found->second.jobs.empty()) {
      queue.kinds.erase(found);
    }
    mayStartMore_ = true;
  });
}

void Scheduler::unpark() {
  for (auto& [name, queue] : queues_) {
    for (auto& [request, kind] : queue.kinds) {
      if (std::exchange(kind.parkedFor, Reason::kNone) != Reason::kNone) {
        setHead(queue, *request, kind, true);
      }
    }
  }
}

std::optional<std::vector<Share>> Scheduler::placeIn(const Queue& queue, const Request& request, Hosts among,
                                                     const std::vector<bool>& kept) const {
  const PartitionConfig& partition = *queue.partition;
  Shape shape = request.shape;
  if (partition.maxNodes > 0) {
    shape.maxNodes = shape.maxNodes == 0 ? partition.maxNodes : std::min(shape.maxNodes, partition.maxNodes);
  }
  shape.minNodes = partition.minNodes > 1 ? std::max(shape.minNodes, partition.minNodes) : shape.minNodes;
  std::vector<Offer> offers;
  for (const size_t index : queue.hosts) {
    const Host& host = hosts_[index];
    const Resources& free = among == Hosts::kFreeNow ? host.free : host.total;
    if ((among == Hosts::kAll || host.isOpen) && !free.cpus.empty() && (kept.empty() || !kept[index]) &&
        satisfies(host.config->features, shape.constraint)) {
      offers.push_back({&host.config->name, &host.total, &free});
    }
  }
  return place(shape, offers, Spread::kJob);
}

bool Scheduler::couldRun(const Request& request, const PartitionConfig& partition, Hosts among) const {
  const Queue& queue = queues_.find(partition.name)->second;
  const auto isUnknown = [&](size_t index) { return hosts_[index].total.cpus.empty(); };
  return placeIn(queue, request, among, {}) ||
         (among == Hosts::kAll && request.shape.fewestNodes() <= queue.hosts.size() &&
          std::ranges::any_of(queue.hosts, isUnknown));
}

std::optional<Scheduler::Start> Scheduler::next() {
  if (std::exchange(mayUnpark_, false)) {
    unpark();
  }
  std::vector<Queue*> open;
  for (auto& [name, queue] : queues_) {
    if (mayStartMore_ && queue.partition->startsJobs()) {
      open.push_back(&queue);
    }
  }
  std::vector<bool> kept;
  while (std::erase_if(open, [](const Queue* queue) { return queue->heads.empty(); }), !open.empty()) {
    const auto first =
        std::ranges::min_element(open, {}, [](const Queue* queue) { return queue->heads.begin()->first; });
    Queue& queue = **first;
    const auto [rank, request] = *queue.heads.begin();
    if (std::optional<std::vector<Share>> shares = placeIn(queue, *request, Hosts::kFreeNow, kept)) {
      return Start{rank.second, queue.partition->name, *std::move(shares)};
    }
    if (couldRun(*request, *queue.partition, Hosts::kOpen)) {
      kept.resize(hosts_.size());
      // Other partitions that the same job is in may still start it.
      const bool isElsewhereToo = std::ranges::any_of(
          open, [&, id = rank](const Queue* other) { return other != &queue && other->heads.begin()->first == id; });
      std::ranges::for_each(queue.hosts, [&](size_t index) { kept[index] = kept[index] || !isElsewhereToo; });
      open.erase(first);
    } else {
      queue.heads.erase(queue.heads.begin());
      queue.kinds.at(request).parkedFor =
          couldRun(*request, *queue.partition, Hosts::kAll) ? Reason::kNodesUnavailable : Reason::kPartitionConfig;
    }
  }
  mayStartMore_ = false;
  return std::nullopt;
}

// In several partitions, the most hopeful reason counts.
Reason Scheduler::whyWaiting(const Job& job) const {
  Reason best = Reason::kPartitionConfig;
  forEachQueue(*this, *job.request, [&](const Queue& queue) {
    const auto kind = queue.kinds.find(&*job.request);
    Reason reason = kind == queue.kinds.end() ? Reason::kPartitionConfig : kind->second.parkedFor;
    if (!queue.partition->startsJobs()) {
      reason = Reason::kPartitionDown;
    } else if (reason == Reason::kNone) {
      reason = queue.heads.begin()->first.second == job.id ? Reason::kResources : Reason::kPriority;
    }
    best = std::min(best, reason);
  });
  return best;
}

}  // namespace berth

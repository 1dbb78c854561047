#include "daemons/controller/core/queue.hpp"

namespace berth::controller {
namespace {

auto nameKey(const Job& job) {
  return std::tuple(job.request->user.uid, std::hash<std::string>()(job.name), job.family(), job.id);
}

void enterFamily(Cluster& cluster, const Job& job) {
  Family& family = cluster.families[job.family()];
  if (job.array->isOneTask()) {
    family.groups.erase(job.id);
    family.singles[job.array->lowestTask()] = job.id;
  } else {
    family.groups.insert(job.id);
  }
}

}  // namespace

Job& addJob(Cluster& cluster, Job job) {
  Job& added = cluster.jobs.add(std::move(job));
  if (added.array) {
    enterFamily(cluster, added);
    cluster.families[added.family()].running += added.run ? 1 : 0;
  }
  if (cluster.byName) {
    cluster.byName->insert(nameKey(added));
  }
  return added;
}

void removeJob(Cluster& cluster, const Job& job) {
  if (job.array) {
    Family& family = cluster.families.at(job.family());
    family.throttled.erase(job.id);
    if (family.groups.erase(job.id) == 0) {
      family.singles.erase(job.array->lowestTask());
    }
    if (family.groups.empty() && family.singles.empty()) {
      cluster.families.erase(job.family());
    }
  }
  if (cluster.byName) {
    cluster.byName->erase(nameKey(job));
  }
  cluster.stirred.erase(job.id);
  cluster.jobAlarms.erase({job.begin, job.id});  // it may be years off
  cluster.jobs.erase(job.id);
}

void renameJob(Cluster& cluster, Job& job, const std::string& name) {
  if (cluster.byName) {
    cluster.byName->erase(nameKey(job));
  }
  job.name = name;
  if (cluster.byName) {
    cluster.byName->insert(nameKey(job));
  }
}

Job& splitOff(Cluster& cluster, Job& group, const IndexSet& places) {
  if (places == group.array->places) {
    return group;
  }
  Job part = group;
  part.id = ++cluster.lastJobId;
  part.array->places = places;
  group.array->places = group.array->places - places;
  enterFamily(cluster, group);
  cluster.unsaved.insert({group.id, part.id});
  cluster.toConsider.insert(cluster.toConsider.end(), {group.id, part.id});
  return addJob(cluster, std::move(part));
}

std::vector<JobId> select(const Cluster& cluster, const Selector& selector) {
  const auto found = cluster.families.find(selector.id);
  if (found == cluster.families.end()) {
    return selector.tasks.empty() && cluster.jobs.contains(selector.id) ? std::vector{selector.id}
                                                                        : std::vector<JobId>();
  }
  const Family& family = found->second;
  std::vector<JobId> ids;
  for (const JobId id : family.groups) {
    if (cluster.jobs.at(id).isNamedBy(selector)) {
      ids.push_back(id);
    }
  }
  const IndexSet tasks = selector.tasks.empty() ? IndexSet::range(0, UINT32_MAX) : selector.tasks;
  for (size_t i = 0; i < tasks.bounds.size(); i += 2) {
    const auto end = family.singles.lower_bound(tasks.bounds[i + 1]);
    for (auto single = family.singles.lower_bound(tasks.bounds[i]); single != end; ++single) {
      ids.push_back(single->second);
    }
  }
  return ids;
}

std::optional<Job> outcomeOf(Cluster& cluster, const Selector& selector) {
  return selector.tasks.empty() ? cluster.records.outcomeOf(selector.id)
                                : cluster.records.outcomeOfTask(selector.id, selector.tasks.bounds[0]);
}

Job& isolate(Cluster& cluster, Job& job, const Selector& selector) {
  if (selector.tasks.empty()) {
    return job;
  }
  const IndexSet places = job.array->placesOf(selector.tasks);
  ArrayPart::requireFewRanges(places);
  ArrayPart::requireFewRanges(job.array->places - places);
  return splitOff(cluster, job, places);
}

std::optional<JobId> namesakeBefore(Cluster& cluster, const Job& job) {
  if (!cluster.byName) {
    auto& index = cluster.byName.emplace();
    for (const auto& [id, other] : cluster.jobs) {
      index.insert(nameKey(other));
    }
  }
  const auto [uid, name, family, id] = nameKey(job);
  const auto after = cluster.byName->lower_bound({uid, name, family, 0});
  if (after == cluster.byName->begin()) {
    return std::nullopt;
  }
  const auto& before = *std::prev(after);
  return std::get<0>(before) == uid && std::get<1>(before) == name ? std::optional(std::get<2>(before)) : std::nullopt;
}

}  // namespace berth::controller

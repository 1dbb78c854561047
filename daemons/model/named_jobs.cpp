#include "daemons/model/named_jobs.hpp"

#include <algorithm>

namespace berth {
namespace {

// By halves, since a union takes as long as both sets are.
IndexSet unionOf(std::span<const IndexSet* const> sets) {
  const size_t half = sets.size() / 2;
  return half == 0 ? *sets.front() : unionOf(sets.first(half)) | unionOf(sets.subspan(half));
}

}  // namespace

NamedJobs::NamedJobs(std::span<const Selector> selectors) {
  std::map<JobId, std::vector<const IndexSet*>> tasks;
  for (const Selector& selector : selectors) {
    tasks[selector.id].push_back(&selector.tasks);
  }
  for (const auto& [id, sets] : tasks) {
    byId_[id] = {id, std::ranges::any_of(sets, &IndexSet::empty) ? IndexSet() : unionOf(sets)};
  }
}

bool NamedJobs::namesWhole(JobId id) const {
  const auto found = byId_.find(id);
  return found != byId_.end() && found->second.tasks.empty();
}

bool NamedJobs::has(const Job& job) const { return job.array ? !placesIn(job).empty() : namesWhole(job.id); }

IndexSet NamedJobs::placesIn(const Job& job) const {
  if (namesWhole(job.id) || namesWhole(job.family())) {
    return job.array->places;
  }
  const auto found = byId_.find(job.family());
  return found == byId_.end() ? IndexSet() : job.array->placesOf(found->second.tasks);
}

}  // namespace berth

#include "daemons/commands/foreign/foreign.hpp"

#include <algorithm>
#include <deque>

#include "common/text.hpp"
#include "daemons/commands/accounting/history.hpp"

namespace berth::commands {
namespace {

std::pair<JobId, uint32_t> placeInOrder(const JobRow& row) {
  return {row->family(), row->array ? row->array->lowestTask() : 0};
}

}  // namespace

Selector parseForeignId(std::string_view text) {
  const std::string id(text.substr(0, text.find_first_of(".@")));
  if (!isNumber(id.substr(0, id.find('[')))) {
    throw UsageError("'{:.80}' is not a job's id", printable(text));
  }
  return Selector::parse(replaceAll(replaceAll(id, "[]", ""), "[", "_["));
}

void refuse(std::string_view what, std::string_view advice) {
  throw UsageError("Berth cannot honour {:.200}{}{}", printable(what), advice.empty() ? "" : "; ", advice);
}

void addRefusals(Flags& flags, Refusals refusals) {
  static std::deque<std::string> names;
  for (const auto& [written, advice] : refusals) {
    const std::string& name = names.emplace_back(replaceAll(written, "=", ""));
    flags.push_back({name.c_str(), name.size() == 1 ? name[0] : '\0', name == written ? "" : "X", "",
                     [&name, advice](const std::string&) { refuse("-" + name, advice); }});
  }
}

Listing::Listing(Client& client, const JobFilter& filter, bool withEnded, bool splitsArrays, Extras extras)
    : cluster(fetchSetting(client, "ClusterName")) {
  using Source = ListJobs::Source;
  const Source ended = filter.jobs.empty() ? Source::kRecentlyEnded : Source::kHistory;
  list = JobList::fetch(client, filter, extras, withEnded ? ended : Source::kQueue);
  list.dropEarlierAttempts();
  list.narrowArrays(filter.jobs, splitsArrays);
  rows.reserve(list.jobs.size());
  for (const Job& job : list.jobs) {
    rows.push_back({&job, list.now});
    if (!filter.jobs.empty()) {
      ids_.insert({job.id, job.family()});
    }
    if (job.array && !job.array->isOneTask()) {
      groups_.emplace(job.family(), &job);
    }
  }
  std::ranges::sort(rows, {}, placeInOrder);
}

bool Listing::has(const Selector& selector) const {
  if (selector.tasks.empty()) {
    return ids_.contains(selector.id);
  }
  const auto from = [&](uint32_t task) {
    return std::ranges::lower_bound(rows, std::pair(selector.id, task), {}, placeInOrder);
  };
  const auto [first, last] = groups_.equal_range(selector.id);
  return std::any_of(from(selector.tasks.bounds.front()), from(selector.tasks.bounds.back()),
                     [&](const JobRow& row) { return row->isNamedBy(selector); }) ||
         std::any_of(first, last, [&](const auto& group) { return group.second->isNamedBy(selector); });
}

void requirePartitions(const std::vector<PartitionConfig>& partitions, const Words& names) {
  for (const std::string& name : names) {
    if (!std::ranges::contains(partitions, name, &PartitionConfig::name)) {
      throw Error("there is no queue {:.80}", printable(name));
    }
  }
}

std::string formatHours(Seconds duration) {
  return fmt::format("{:02}:{:02}:{:02}", duration / 3600, duration / 60 % 60, duration % 60);
}

}  // namespace berth::commands

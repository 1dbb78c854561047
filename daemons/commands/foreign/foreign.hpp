#pragma once

#include <map>
#include <set>

#include "daemons/commands/show/job_query.hpp"
#include "daemons/commands/show/job_text.hpp"

// What the commands of PBS, LSF and Maui share.
namespace berth::commands {

// As in 12, 12.server, 12[], 12[3] and 12[1-5].server
Selector parseForeignId(std::string_view text);

// Options that Berth cannot honour, each with what to do instead. A name that ends in = takes a value.
using Refusals = std::span<const std::pair<std::string_view, std::string_view>>;
void addRefusals(Flags& flags, Refusals refusals);
[[noreturn]] void refuse(std::string_view what, std::string_view advice = "");

inline void accept(const std::string&) {}

struct Listing {
  JobList list;
  std::string cluster;
  std::vector<JobRow> rows;  // by family and task

  // With ended jobs, it has those named from any time, or else the recent ones.
  Listing(Client& client, const JobFilter& filter, bool withEnded, bool splitsArrays, Extras extras = {});
  Listing(const Listing&) = delete;
  Listing& operator=(const Listing&) = delete;
  ~Listing() = default;

  // Whether one of the filter's selectors has found a job.
  [[nodiscard]] bool has(const Selector& selector) const;

 private:
  std::set<JobId> ids_;
  std::multimap<JobId, const Job*> groups_;  // the rows that stand for several tasks, by family
};

// Throws for a name that is not among them.
void requirePartitions(const std::vector<PartitionConfig>& partitions, const Words& names);

// As in 26:03:00
std::string formatHours(Seconds duration);

}  // namespace berth::commands

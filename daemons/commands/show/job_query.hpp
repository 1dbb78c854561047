#pragma once

#include <deque>

#include "daemons/commands/client.hpp"
#include "daemons/host/flags.hpp"

namespace berth::commands {

// `take` must not use the client.
void forEachPage(Client& client, ListJobs call, const std::function<void(JobPage)>& take);

struct JobList {
  std::deque<Job> jobs;
  Time now = 0;  // on the controller

  // Adds the queue's jobs. With another source it then adds that one's, and keeps each attempt once.
  static JobList fetch(Client& client, const JobFilter& filter, const Extras& extras, ListJobs::Source source);

  // To a list of ended jobs, adds the queue as it was before that was read, and takes out what has ended of it since.
  void addQueued(std::deque<Job> queued);
  void dropEarlierAttempts();
  // Leaves in each group of waiting tasks only those that the selectors name, and can give each a job of its own.
  void narrowArrays(const std::vector<Selector>& selectors, bool splits);
};

// Lists that are separated by commas.
Words parseWords(std::string_view list);
Words parseSortedHosts(std::string_view list);
// Empty for ALL.
std::vector<JobState> parseStates(std::string_view list);

// An empty value, as from an unset variable, must not mean every job.
void requireValue(const std::string& value);
void refuseEmptyValues(Flags& flags);

// --user, --me, --name, --partition, --accounts, --nodelist, --qos and --reservation, in that order. `letters` has a
// command's short form of each but --me, with a space for none.
Flags filterFlags(JobFilter& filter, std::string_view letters);

}  // namespace berth::commands

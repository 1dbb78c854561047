#pragma once

#include "daemons/commands/show/job_query.hpp"

namespace berth::commands {

// In order. The scripts are not among them.
std::vector<StepRecord> fetchSteps(Client& client, const std::deque<Job>& jobs);

// Every attempt that passes, in the queue or ended, once. A batch has whole families, and follows those of lower ids.
void forEachBatchOfRecords(const JobFilter& filter, const std::function<void(JobList)>& take);

// The latest attempt of each job or task that the selector names. Throws if there is none.
JobList findJobs(Client& client, const Selector& selector);

// Asks the nodes for the steps that run, the script last, and tells the user of those that do not answer.
std::vector<StepRecord> measureSteps(Client& client, JobId job);

// The value of one of the cluster's settings, by its main name.
std::string fetchSetting(Client& client, std::string_view name);

}  // namespace berth::commands

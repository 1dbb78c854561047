#pragma once

#include "daemons/controller/core/cluster.hpp"

// Keeps the jobs and their indexes in step, and finds jobs by them.
namespace berth::controller {

Job& addJob(Cluster& cluster, Job job);
void removeJob(Cluster& cluster, const Job& job);
void renameJob(Cluster& cluster, Job& job, const std::string& name);

// Gives some of a waiting group's tasks a job of their own, and returns that. All of them keep the job that they have.
Job& splitOff(Cluster& cluster, Job& group, const IndexSet& places);

// The jobs that have any of what it names.
std::vector<JobId> select(const Cluster& cluster, const Selector& selector);
// The record of what it names, once that has ended. Of several tasks, the lowest stands for all.
std::optional<Job> outcomeOf(Cluster& cluster, const Selector& selector);
// Splits the job if the selector names only a part of it.
Job& isolate(Cluster& cluster, Job& job, const Selector& selector);

// The latest earlier submission in the queue with the job's name and user.
std::optional<JobId> namesakeBefore(Cluster& cluster, const Job& job);

}  // namespace berth::controller

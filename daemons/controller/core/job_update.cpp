#include "daemons/controller/core/job_update.hpp"

#include <algorithm>

#include "common/error.hpp"
#include "daemons/controller/core/admission.hpp"
#include "daemons/controller/core/dependencies.hpp"
#include "daemons/controller/core/eligibility.hpp"
#include "daemons/controller/core/queue.hpp"

namespace berth::controller {
namespace {

void overlay(Shape& shape, const JobUpdate& update) {
  const Shape given = update.shape.value_or(Shape());
  for (const auto count : {&Shape::minNodes, &Shape::maxNodes, &Shape::tasks, &Shape::tasksPerNode, &Shape::cpusPerTask,
                           &Shape::minCpus}) {
    shape.*count = given.*count > 0 ? given.*count : shape.*count;
  }
  if (given.asksForMemory()) {
    shape.memoryPerNode = given.memoryPerNode;
    shape.memoryPerCpu = given.memoryPerCpu;
    shape.memoryPerGpu = given.memoryPerGpu;
  }
  shape.gres = update.gres ? parseGres(*update.gres) : shape.gres;
  shape.constraint = update.constraint.value_or(shape.constraint);
  shape.requiredNodes = update.requiredNodes.value_or(shape.requiredNodes);
  shape.excludedNodes = update.excludedNodes.value_or(shape.excludedNodes);
  if (!shape.isSound()) {
    throw Error("A list of nodes, features or generic resources is too long");
  }
}

Seconds newTimeLimit(const Cluster& cluster, Seconds present, const JobUpdate& update) {
  if (update.timeLimitChange == 0) {
    return update.timeLimit ? roundedLimit(cluster, *update.timeLimit) : present;
  }
  const auto most = static_cast<int64_t>(kDurationLimit);
  const int64_t limit = static_cast<int64_t>(present) + std::clamp(update.timeLimitChange, -most, most);
  if (present == kUnlimited || limit <= 0) {
    throw Error("Requested time limit is invalid (missing or exceeds some limit)");
  }
  return roundedLimit(cluster, static_cast<Seconds>(limit));
}

Request updatedRequest(Cluster& cluster, const Caller& caller, const Job& job, const JobUpdate& update) {
  const Request& old = *job.request;
  Request request = old;
  request.timeLimit = newTimeLimit(cluster, old.timeLimit, update);
  request.mayRequeue = old.isBatch && update.mayRequeue.value_or(old.mayRequeue);
  request.partitions = update.partitions.value_or(old.partitions);
  request.account = update.account.value_or(old.account);
  request.nice = update.nice.value_or(old.nice);
  if (update.shape) {
    overlay(request.shape, update);
  }
  if (old.timeLimit != kUnlimited && (request.timeLimit == kUnlimited || request.timeLimit > old.timeLimit)) {
    authorize(cluster, caller, Role::kOperator, fmt::format("raise the time limit of job {}", job.label()));
  }
  if (request.nice < std::min(old.nice, 0)) {
    authorize(cluster, caller, Role::kOperator, fmt::format("give job {} a negative nice", job.label()));
  }
  if (update.partitions || update.shape || update.account) {
    fitToPartitions(cluster, caller, request);
  }
  return request;
}

}  // namespace

void updateJob(Cluster& cluster, const Caller& caller, Job& job, const JobUpdate& update) {
  if (job.run &&
      (update.partitions || update.account || update.nice || update.delay || update.dependency || update.shape)) {
    throw Error("Job is no longer pending execution");
  }
  if (update.throttle && !job.array) {
    throw Error("Only an array has a throttle");
  }
  const Request request = updatedRequest(cluster, caller, job, update);
  requireShort("name", update.name.value_or(""));
  requireShort("comment", update.comment.value_or(""));
  if (update.dependency) {
    requirePossible(cluster, *update.dependency, job.id);
  }
  if (update.dependency && job.array) {
    requireSplittable(cluster, *job.array, *update.dependency);
  }

  unsettle(cluster, job);
  job.request = Interned(request);
  renameJob(cluster, job, update.name.value_or(job.name));
  if (update.comment) {
    Details details = job.details.open();
    details.comment = *update.comment;
    job.details = pack(details);
  }
  if (update.throttle) {
    job.array->throttle = *update.throttle;
  }
  if (update.delay) {
    job.begin = cluster.now.wall + static_cast<Time>(std::min(*update.delay, kDurationLimit));
  }
  if (update.dependency) {
    job.dependency = update.dependency->conditions.empty() ? Box<Dependency>() : *update.dependency;
    splitIfCorresponding(cluster, job);
  }
  for (size_t i = 0; job.state == JobState::kRunning && i < job.run->shares.size(); ++i) {
    cluster.order(job.run->shares[i].node, job, SetTimeLimit{request.timeLimit});
  }
}

}  // namespace berth::controller

#include "daemons/controller/core/job_update.hpp"

#include <algorithm>

#include "common/error.hpp"
#include "daemons/controller/core/admission.hpp"
#include "daemons/controller/core/dependencies.hpp"
#include "daemons/controller/core/eligibility.hpp"
#include "daemons/controller/core/parties.hpp"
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

bool changesRequest(const JobUpdate& update) {
  return update.partitions || update.shape || update.account || update.qos || update.reservation || update.licenses;
}

Request updatedRequest(Cluster& cluster, const Caller& caller, const Job& job, const JobUpdate& update) {
  const Request& old = *job.request;
  Request request = old;
  request.timeLimit = newTimeLimit(cluster, old.timeLimit, update);
  request.mayRequeue = old.isBatch && update.mayRequeue.value_or(old.mayRequeue);
  request.partitions = update.partitions.value_or(old.partitions);
  request.account = update.account.value_or(old.account);
  request.nice = update.nice.value_or(old.nice);
  request.qos = update.qos.value_or(old.qosName());
  request.reservation = update.reservation.value_or(old.reservation);
  request.licenses = update.licenses ? parseLicenses(*update.licenses) : old.licenses;
  if (update.account || update.qos) {
    requireShort("account", request.account);
    entitle(cluster, caller, request);
  } else {
    request.qos = old.qos;
  }
  if (update.shape) {
    overlay(request.shape, update);
  }
  if (old.timeLimit != kUnlimited && (request.timeLimit == kUnlimited || request.timeLimit > old.timeLimit)) {
    authorize(cluster, caller, Role::kOperator, fmt::format("raise the time limit of job {}", job.label()));
  }
  if (request.nice < std::min(old.nice, 0)) {
    authorize(cluster, caller, Role::kOperator, fmt::format("give job {} a negative nice", job.label()));
  }
  if (!request.isSound()) {
    throw Error("A list of licences is too long");
  }
  if (changesRequest(update)) {
    // Its tasks count already wherever they did before.
    const auto tasks =
        static_cast<int64_t>(request.account != old.account || request.qos != old.qos ? job.taskCount() : 0);
    cluster.scheduler->countSubmitted(old, -tasks);
    try {
      fitToPartitions(cluster, caller, request, static_cast<uint64_t>(tasks));
    } catch (const Error&) {
      cluster.scheduler->countSubmitted(old, tasks);
      throw;
    }
    cluster.scheduler->countSubmitted(old, tasks);
  }
  return request;
}

}  // namespace

void updateJob(Cluster& cluster, const Caller& caller, Job& job, const JobUpdate& update) {
  if (job.run && (changesRequest(update) || update.nice || update.delay || update.dependency)) {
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
  cluster.scheduler->countSubmitted(*job.request, -static_cast<int64_t>(job.taskCount()));
  job.request = Interned(request);
  cluster.scheduler->countSubmitted(request, static_cast<int64_t>(job.taskCount()));
  if (job.run) {
    cluster.scheduler->update(job);
  }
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
    cluster.jobAlarms.erase({job.begin, job.id});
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

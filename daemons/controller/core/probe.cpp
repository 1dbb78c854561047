#include "daemons/controller/core/probe.hpp"

#include <fmt/core.h>

#include "daemons/controller/core/lifecycle.hpp"
#include "daemons/controller/core/queue.hpp"

namespace berth::controller {

JobId startProbe(Cluster& cluster, const std::string& node, const User& user) {
  constexpr Seconds kTimeLimit = 60;
  const Job& job =
      addJob(cluster, {.id = ++cluster.lastJobId,
                       .name = "berth-probe",
                       .request = Interned(Request{.user = user, .timeLimit = kTimeLimit, .isBatch = true}),
                       .details = pack(Details{.workFolder = "/", .output = "/dev/null"}),
                       .submitted = cluster.now.wall});
  cluster.records.savePayload(job.id, {.script = "#!/bin/sh\n"});
  cluster.scheduler->countSubmitted(*job.request, 1);
  start(cluster, {.job = job.id, .shares = {{node, 1}}});
  return job.id;
}

std::optional<std::string> outcomeOfProbe(Cluster& cluster, JobId id) {
  const Job* queued = cluster.findJob(id);
  if (queued != nullptr && queued->run) {
    return std::nullopt;
  }
  cancelProbe(cluster, id);  // a failed launch has put it back in the queue
  const Job job = cluster.records.outcomeOf(id).value_or(Job());
  return job.state == JobState::kCompleted
             ? ""
             : fmt::format("probe job {} failed{}", id, job.note ? " on " + *job.note : "");
}

void cancelProbe(Cluster& cluster, JobId id) {
  if (Job* job = cluster.findJob(id)) {
    conclude(cluster, *job, JobState::kCancelled);
  }
}

}  // namespace berth::controller

#include "daemons/controller/core/job_control.hpp"

#include <algorithm>
#include <array>
#include <csignal>

#include "common/error.hpp"
#include "daemons/controller/core/eligibility.hpp"
#include "daemons/controller/core/job_update.hpp"
#include "daemons/controller/core/lifecycle.hpp"
#include "daemons/controller/core/listing.hpp"
#include "daemons/controller/core/preemption.hpp"
#include "daemons/controller/core/queue.hpp"

namespace berth::controller {
namespace {

using Action = ChangeJobs::Action;

constexpr size_t kProblemLimit = 1000;
// In one call, for which a job that is only looked at counts one.
constexpr size_t kWorkLimit = 50'000;
constexpr size_t kWorkOfCancelling = 100;

std::string whyNotInQueue(Cluster& cluster, const Selector& selector) {
  return outcomeOf(cluster, selector) ? "Job has already finished" : "Invalid job id specified";
}

std::string labelOf(const Job& job, const Selector& selector) {
  return selector.tasks.empty() ? job.label() : selector.text();
}

// As in Slurm, a plain SIGKILL cancels, and at once.
bool isKill(const std::optional<Signal>& signal) {
  return signal && signal->number == SIGKILL && signal->target == Signal::Target::kSteps;
}

template <typename Deed>
void tryOn(const std::string& label, Done& done, Deed deed) {
  try {
    deed();
  } catch (const Error& error) {
    if (done.problems.size() < kProblemLimit) {
      done.problems.push_back(fmt::format("{} for job {}", error.what(), label));
    }
  }
}

void sendSignal(Cluster& cluster, const Job& job, const Signal& signal) {
  if (job.state != JobState::kRunning) {
    throw Error("{}", job.run ? "Job/step already completing or completed" : "Job is pending execution");
  }
  if (job.isSuspended()) {
    throw Error("Job is suspended");
  }
  if (signal.target == Signal::Target::kOneStep && std::ranges::count(job.run->steps, signal.step, &Step::id) == 0) {
    throw Error("Invalid job id specified: no step {} is running", signal.step);
  }
  for (const Share& share : job.run->shares) {
    if (const Node* node = cluster.keeperOf(job, share.node); node != nullptr && !node->isConnected) {
      throw Error("{} is not answering, so the signal was not sent", node->record.name);
    }
  }
  for (const Share& share : job.run->shares) {
    cluster.order(share.node, job, signal);
  }
}

void cancelOne(Cluster& cluster, const Caller& caller, Job& whole, const Selector& selector,
               std::optional<Signal> signal) {
  authorize(cluster, caller, whole, signal ? "signal" : "cancel");
  if (selector.step) {
    signal = Signal{signal ? signal->number : SIGKILL, Signal::Target::kOneStep, *selector.step};
  }
  if (signal && !isKill(signal)) {
    // Of an array, the tasks that run are meant.
    if (!whole.array || whole.run) {
      sendSignal(cluster, whole, *signal);
    }
    return;
  }
  Job& job = isolate(cluster, whole, selector);
  if (job.run && job.run->willRequeue) {
    job.state = JobState::kRunning;
  }
  job.cancelledBy =
      job.state == JobState::kPending || job.state == JobState::kRunning ? caller.user.uid : job.cancelledBy;
  const bool killsNow = signal && job.holdsNodes();
  conclude(cluster, job, JobState::kCancelled);
  for (size_t i = 0; killsNow && i < job.run->shares.size(); ++i) {
    cluster.order(job.run->shares[i].node, job, Signal{SIGKILL, Signal::Target::kEverything});
  }
}

void setHold(Cluster& cluster, const Caller& caller, Job& job, Action action) {
  const bool isOperator = roleOf(cluster, caller) >= Role::kOperator;
  if (job.hold == Reason::kDamaged) {
    throw Error("Its record is damaged, so it can only be cancelled");
  }
  if (job.hold == Reason::kHeldByAdmin && !isOperator) {
    throw Error("Access/permission denied: an admin holds it");
  }
  unsettle(cluster, job);
  job.launchFailures = 0;
  if (action == Action::kRelease) {
    job.hold = Reason::kNone;
  } else {
    job.hold = isOperator && action != Action::kUserHold ? Reason::kHeldByAdmin : Reason::kHeldByUser;
  }
}

// It keeps all that it has. A job that is resumed while a preemptor has its CPUs goes on once they are free.
void setSuspended(Cluster& cluster, const Caller& caller, Job& job, bool isSuspended) {
  authorize(cluster, caller, Role::kOperator,
            fmt::format("{} job {}", isSuspended ? "suspend" : "resume", job.label()));
  if (job.state != JobState::kRunning || (!isSuspended && !job.isSuspended())) {
    throw Error("{}", isSuspended ? "Job is not running" : "Job is not suspended");
  }
  if (!isSuspended && !job.run->awaitsAdmin) {
    throw Error("A preemption has suspended it, and it resumes once its CPUs are free");
  }
  job.run->awaitsAdmin = isSuspended;
  suspend(cluster, job);
}

void changeOne(Cluster& cluster, const Caller& caller, Job& job, const ChangeJobs& call) {
  const bool requeues = call.action == Action::kRequeue || call.action == Action::kRequeueAndHold;
  if (job.ended != 0 && !job.run->willRequeue) {
    throw Error("Job has already finished");
  }
  if (requeues && !job.request->mayRequeue) {
    throw Error("{}", job.request->isBatch ? "Requested operation is presently disabled by --no-requeue"
                                           : "Only batch jobs are accepted or processed");
  }
  if (call.action == Action::kRequeue && !job.run && !job.array) {
    throw Error("Job is pending execution");
  }
  if (call.action == Action::kUpdate) {
    updateJob(cluster, caller, job, call.update);
  } else if (call.action == Action::kSuspend || call.action == Action::kResume) {
    setSuspended(cluster, caller, job, call.action == Action::kSuspend);
  } else if (call.action != Action::kRequeue) {
    setHold(cluster, caller, job, call.action);
  }
  if (requeues && job.run) {
    conclude(cluster, job, JobState::kRequeued, Reason::kNone, true);
  }
}

// In the order of their ids. The first time, it remarks on those that are not there.
std::vector<std::pair<JobId, const Selector*>> namedAfter(Cluster& cluster, const JobFilter& filter, JobId last,
                                                          Done& done) {
  std::vector<std::pair<JobId, const Selector*>> named;
  for (const Selector& selector : filter.jobs) {
    const std::vector<JobId> ids = select(cluster, selector);
    if (ids.empty() && last == 0) {
      done.remarks.push_back(fmt::format("{} for job {}", whyNotInQueue(cluster, selector), selector.text()));
    }
    for (const JobId id : ids) {
      named.insert(named.end(), id > last ? 1 : 0, {id, &selector});
    }
  }
  std::ranges::sort(named);
  return named;
}

}  // namespace

Done cancel(Cluster& cluster, const Caller& caller, const Cancel& call) {
  Done done;
  Progress progress = call.progress.done == 0 ? Progress{0, cluster.lastJobId} : call.progress;
  size_t work = 0;
  const auto cancelIfPassing = [&](Job& job, const Selector& selector) {
    if (job.family() <= progress.lastFamily && call.filter.passes(job) &&
        (!call.signal || isKill(call.signal) || selector.id != 0 || job.state == JobState::kRunning)) {
      work += kWorkOfCancelling;
      tryOn(labelOf(job, selector), done, [&] { cancelOne(cluster, caller, job, selector, call.signal); });
    }
  };
  const auto named = namedAfter(cluster, call.filter, progress.done, done);
  for (auto next = named.begin(); next != named.end() && (work < kWorkLimit || next->first == progress.done); ++next) {
    progress.done = next->first;
    if (Job* job = cluster.findJob(next->first); job != nullptr && job->isNamedBy(*next->second)) {
      cancelIfPassing(*job, *next->second);
    }
  }
  // A filter that names no user finds only the jobs that the caller may cancel.
  const bool takesAll = !call.filter.users.empty() || roleOf(cluster, caller) >= Role::kOperator;
  for (auto next = cluster.jobs.after(progress.done);
       call.filter.jobs.empty() && next != cluster.jobs.end() && work < kWorkLimit; ++work) {
    Job& job = cluster.jobs.at(next++->first);
    progress.done = job.id;
    if (takesAll || job.request->user.uid == caller.user.uid) {
      cancelIfPassing(job, {});
    }
  }
  done.progress = work < kWorkLimit ? std::nullopt : std::optional(progress);
  return done;
}

Done changeJobs(Cluster& cluster, const Caller& caller, const ChangeJobs& call) {
  constexpr std::array kDeeds = {"update",           "hold",    "hold",  "release", "requeue",
                                 "requeue and hold", "suspend", "resume"};
  if (call.action > Action::kResume) {
    throw Error("the controller does not know this action; upgrade it");
  }
  Done done;
  for (const Selector& selector : call.jobs) {
    const std::vector<JobId> ids = select(cluster, selector);
    if (ids.empty()) {
      done.problems.push_back(fmt::format("{} for job {}", whyNotInQueue(cluster, selector), selector.text()));
    }
    for (const JobId id : ids) {
      Job& job = cluster.jobs.at(id);
      tryOn(labelOf(job, selector), done, [&] {
        if (selector.step) {
          throw Error("Only scancel takes a step");
        }
        authorize(cluster, caller, job, kDeeds.at(static_cast<size_t>(call.action)));
        changeOne(cluster, caller, isolate(cluster, job, selector), call);
      });
    }
  }
  return done;
}

Done getScript(Cluster& cluster, const Caller& caller, const GetScript& call) {
  const std::vector<JobId> ids = select(cluster, call.job);
  if (ids.empty()) {
    throw Error("{}: a script is kept only while its job can run", whyNotInQueue(cluster, call.job));
  }
  const Job& job = cluster.jobs.at(ids[0]);
  if (job.request->user.uid != caller.user.uid) {
    authorize(cluster, caller, Role::kAdmin,
              fmt::format("read the script of job {} of {}", job.label(), job.request->user.name));
  }
  const std::optional<Payload> payload = cluster.records.loadPayload(job.family());
  if (!payload) {
    throw Error("job {} has no script", job.label());
  }
  return {payload->script};
}

}  // namespace berth::controller

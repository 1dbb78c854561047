#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "common/text.hpp"
#include "daemons/commands/program.hpp"
#include "daemons/commands/run/allocation.hpp"
#include "daemons/commands/run/attendance.hpp"
#include "daemons/commands/run/step_session.hpp"
#include "daemons/host/file_limit.hpp"
#include "daemons/host/process_tree.hpp"
#include "daemons/model/host_list.hpp"
#include "daemons/wire/sockets.hpp"

namespace berth::commands {
namespace {

constexpr Usage kUsage{
    "srun [OPTION]... COMMAND [ARGUMENT]...\n\nWithin a job it starts a step there, and otherwise it makes a job for "
    "one.",
    "srun -N2 -l hostname\nsrun --pty bash\nsrun -n64 --mpi=pmix ./solver", true};

uint64_t countIn(const char* name) { return parseNumber(variable(userEnvironment(), name)).value_or(0); }

// What the flags leave open comes from the job, or from the step that this srun runs in.
Shape shapeWithin(const JobOptions& options, const Awaited& job) {
  Shape shape = options.job.request.shape;
  const bool isOwn = countIn("SLURM_JOB_ID") == job.job.id;
  const uint64_t nodes = shape.requiredNodes.empty() ? job.allocation.nodes : expandHosts(shape.requiredNodes).size();
  if (isOwn && shape.tasks + shape.tasksPerNode == 0) {
    const uint64_t perNode = countIn("SLURM_NTASKS_PER_NODE");
    const bool isPart = shape.minNodes > 0 || !shape.requiredNodes.empty();
    shape.tasksPerNode = perNode;
    shape.tasks = perNode > 0 && isPart ? 0 : std::max(countIn("SLURM_NTASKS"), shape.minNodes);
  }
  if (shape.minNodes == 0) {
    shape.maxNodes = shape.tasks > 0 ? std::min(nodes, shape.tasks) : nodes;
    shape.minNodes = shape.excludedNodes.empty() && shape.constraint.empty() && shape.gpus == 0 ? shape.maxNodes : 1;
    shape.maxNodes =
        shape.tasks > 0 && !shape.requiredNodes.empty() ? std::min(job.allocation.nodes, shape.tasks) : shape.maxNodes;
  }
  shape.isExclusive = !options.isExact && !shape.isExclusive && shape.cpusPerTask == 0;
  return shape;
}

Shape shapeOfWhole(const JobOptions& options, const Allocation& allocation) {
  const Shape& job = options.job.request.shape;
  return {.minNodes = allocation.nodes,
          .maxNodes = allocation.nodes,
          .tasks = allocation.tasks,
          .tasksPerNode = job.tasksPerNode,
          .cpusPerTask = job.cpusPerTask,
          .gpuType = job.gpuType,
          .gpusPerTask = job.gpusPerTask,
          .isExclusive = true,
          .overcommits = job.overcommits};
}

std::vector<uint32_t> dealTasks(const Step& step, bool isCyclic) {
  std::vector<std::pair<uint64_t, uint32_t>> places;
  for (uint32_t node = 0; node < step.shares.size(); ++node) {
    for (uint64_t local = 0; local < step.shares[node].tasks; ++local) {
      places.emplace_back(isCyclic ? local : 0, node);
    }
  }
  std::ranges::sort(places);
  std::vector<uint32_t> nodeOfTask(places.size());
  std::ranges::transform(places, nodeOfTask.begin(), [](const auto& place) { return place.second; });
  return nodeOfTask;
}

// A file that is the same for all tasks is opened here, and any other on the nodes.
void routeStreams(StepPlan& plan, const Details& details, const NamePlace& place) {
  const std::array<std::string, 3> patterns = {details.input, details.output,
                                               details.errors.empty() ? details.output : details.errors};
  plan.setup.files.resize(patterns.size());
  for (size_t i = 0; i < patterns.size(); ++i) {
    const std::string word = toLower(patterns.at(i));
    const uint64_t task = parseNumber(word).value_or(TaskSetup::kAllTasks);
    const bool isOneTask = task < plan.setup.nodeOfTask.size();
    const std::string pattern = isOneTask || word == "all" || word == "none" ? "" : patterns.at(i);
    plan.tasks.at(i) = isOneTask ? task : TaskSetup::kAllTasks;
    plan.tasks.at(i) = word == "none" ? TaskSetup::kNoTask : plan.tasks.at(i);
    const bool isOnNodes = differsByTaskOrNode(pattern);
    const int flags = i == 0 ? O_RDONLY : O_WRONLY | O_CREAT | O_APPEND | (details.appends ? 0 : O_TRUNC);
    plan.setup.files[i] = isOnNodes ? pattern : "";
    plan.streams.at(i) = isOnNodes || pattern.empty() ? ownStream(static_cast<int>(i))
                                                      : File(expandFileName(pattern, place, details.workFolder), flags);
  }
}

StepPlan planStep(const JobOptions& options, const Arguments& command, const Awaited& job, const Step& step) {
  const Shape& shape = options.job.request.shape;
  StepPlan plan{.name = fmt::format("{}.{}", job.job.id, step.id), .labels = options.labels};
  std::ranges::transform(step.shares, std::back_inserter(plan.nodes), &Share::node);
  const uint64_t cpusPerTask = std::max<uint64_t>(shape.cpusPerTask, 1);
  const bool usesWholeCores = shape.usesWholeCores || job.job.request->shape.usesWholeCores;
  plan.setup = {.arguments = command,
                .context = contextFor(options, kSrun),
                .workFolder = options.job.details.workFolder,
                .nodeList = nodeListOf(step.shares),
                .nodeOfTask = dealTasks(step, options.isCyclic),
                .cpusPerTask = cpusPerTask,
                .namedCpusPerTask = shape.cpusPerTask,
                .gpusPerTask = shape.gpusPerTask,
                .hidesGpus = options.hidesGpus,
                .appends = options.job.details.appends,
                .isUnbuffered = options.isUnbuffered,
                .terminal = options.wantsTerminal ? std::optional(windowSize()) : std::nullopt,
                .mpi = options.mpi.empty() ? job.mpi : options.mpi,
                .binding = options.binding.value_or(usesWholeCores ? Binding::kThreads : Binding::kNone),
                .usesWholeCores = usesWholeCores,
                .bindsMemory = options.bindsMemory};
  if (options.within != 0) {
    const Seconds unit = std::max<Seconds>(job.timeLimitUnit, 1);
    plan.timeLimit = (options.job.timeLimit.value_or(0) + unit - 1) / unit * unit;
    plan.killWait = job.killWait;
    plan.setup.name = options.job.name;
    plan.setup.memoryLimit =
        std::max({shape.memoryPerNode.value_or(0), shape.memoryPerCpu * step.shares[0].resources.cpus.size(),
                  shape.memoryPerGpu * step.shares[0].resources.gpus().size()});
  }
  // The other tasks of an MPI program would wait for ever for one that has died.
  plan.killsOnBadExit = options.killsOnBadExit.value_or(plan.setup.mpi != "none");
  routeStreams(plan, options.job.details, {job.job, "", step.id});
  plan.setup.inputTask = plan.tasks[0];
  return plan;
}

Step startStep(Client& client, const JobOptions& options, StartStep call) {
  try {
    // Silence alone does not mean that the nodes are busy: the controller may be restarting.
    call.isAnsweredAtOnce = true;
    if (auto step = client.ask<Step>(call); !step.shares.empty()) {
      return step;
    }
    call.isAnsweredAtOnce = false;
    client.setPatience(static_cast<double>(options.immediate.value_or(1)));
    try {
      return client.ask<Step>(call);
    } catch (const Unanswered&) {
      if (options.immediate) {
        throw Refused("Requested nodes are busy");
      }
    }
    if (!options.isQuiet) {
      inform(
          fmt::format("Job {} step creation temporarily disabled, retrying (Requested nodes are busy); --overlap "
                      "shares CPUs with other steps",
                      call.job));
    }
    client.setPatience(std::nullopt);
    return client.receive<Step>();
  } catch (const Refused& refusal) {
    throw Error("Unable to create step for job {}: {}", call.job, refusal.what());
  }
}

// Returns a status as from wait(2).
int runStep(Client& client, const JobOptions& options, const Arguments& command, const Awaited& job) {
  const JobId id = job.job.id;
  const bool ownsJob = options.within == 0;
  File listener = listenTcp(job.listenAddress, parsePortRange(job.ports));
  const std::string key = Seal::newKey();
  const Step step = startStep(client, options,
                              {id,
                               ownsJob ? shapeOfWhole(options, job.allocation) : shapeWithin(options, job),
                               options.overlaps,
                               {"", portOf(listener), key},
                               options.stepName,
                               options.job.details.sampling});
  client.setPatience(std::nullopt);
  StepPlan plan = planStep(options, command, job, step);
  plan.key = key;
  // A connection for each node. The tasks' own limit has been noted.
  allowManyFiles();

  StepSession session(std::move(listener), std::move(plan));
  Attendance attendance(client, [&](const Job& now) {
    if (now.state == JobState::kNodeFail) {
      session.fail(describeEnd(now), 1, 1);
    } else if (!session.hasMetAll()) {
      session.fail(now.ended != 0 ? describeEnd(now)
                                  : "a node could not start the step, or cannot reach this host; see SrunPortRange",
                   1, 1);
    } else if (now.ended == 0) {
      attendance.await({id, true, ownsJob});
    }
  });
  attendance.await({id, true, ownsJob, step.id});
  loop::run();
  session.flush();
  if (ownsJob) {
    client.ask<Done>(Relinquish{id, session.status()});
  }
  return session.status();
}

}  // namespace

int srun(const Arguments& arguments) {
  JobOptions options;
  const Flags flags = flagsFor(options, kSrun);
  applyVariables(flags, userEnvironment(), "SLURM_");
  applyVariables(flags, userEnvironment(), "SRUN_");
  options.job.request.shape.cpusPerTask = countIn("SRUN_CPUS_PER_TASK");
  const std::string inheritedName = std::exchange(options.job.name, "");
  const Arguments command = parseFlags(flags, kUsage, arguments);
  if (options.mpi == "list") {
    fmt::print("MPI plugin types are...\n\tnone\n\tpmi2\n\tpmix\n");
    return 0;
  }
  if (command.empty()) {
    throw Error("No command given to execute.");
  }
  options.stepName = options.job.name.empty() ? fs::path(command[0]).filename().native() : options.job.name;
  options.job.name = options.job.name.empty() ? inheritedName : options.job.name;
  complete(options, command[0]);
  options.job.details.command = command[0];

  Client client;
  if (options.within == 0) {
    const std::optional<Awaited> job = allocate(client, options);
    return job ? exitCodeOf(runStep(client, options, command, *job)) : 0;
  }
  const Submit& job = options.job;
  if (job.isTrial || job.isHeld || job.delay > 0 || !job.dependency.conditions.empty() ||
      job.details.warning.signal != 0) {
    throw Error(
        "--test-only, --hold, --begin, --dependency and --signal are for a new job, and this is a step of job {}",
        options.within);
  }
  try {
    const auto awaited = client.ask<Awaited>(Await{options.within});
    // A stale copy, on a node that has just come back, must not start steps in the attempt that replaced it.
    if (userEnvironment().contains(kAttemptVariable) && countIn("SLURM_JOB_ID") == options.within &&
        countIn("SLURM_RESTART_COUNT") != awaited.job.restarts) {
      throw Refused("the job has been requeued, and this is an earlier attempt");
    }
    return exitCodeOf(runStep(client, options, command, awaited));
  } catch (const Refused& refusal) {
    throw Error("Unable to confirm allocation for job {}: {}; check SLURM_JOB_ID", options.within, refusal.what());
  }
}

}  // namespace berth::commands

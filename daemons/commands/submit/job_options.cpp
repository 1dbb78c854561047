#include "daemons/commands/submit/job_options.hpp"

#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <chrono>

#include "common/status_line.hpp"
#include "common/text.hpp"
#include "daemons/commands/program.hpp"
#include "daemons/wire/sockets.hpp"

namespace berth::commands {
namespace {

// A value may hold commas within quotes.
Words splitExports(std::string_view list) {
  Words items(1);
  char quote = 0;
  for (const char c : list) {
    if (c == ',' && quote == 0) {
      items.emplace_back();
    } else if (quote != 0 ? c == quote : (c == '"' || c == '\'') && items.back().ends_with('=')) {
      quote = quote == 0 ? c : '\0';
    } else {
      items.back() += c;
    }
  }
  return items;
}

// In time order, so that each new one goes at the end of the controller's index.
std::string newToken() {
  return fmt::format("{:x}{}", std::chrono::system_clock::now().time_since_epoch().count(), toHex(randomBytes(8)));
}

}  // namespace

Context contextFor(const JobOptions& options, Submitter submitter) {
  Context context{.umask = ::umask(0), .namesLimits = options.limits.has_value(), .needsBasics = true};
  ::umask(context.umask);
  for (const uint32_t resource : options.limits.value_or(parseLimitNames("ALL")).list()) {
    if (rlimit limit{}; ::getrlimit(static_cast<__rlimit_resource>(resource), &limit) == 0) {
      context.limits.push_back({resource, limit.rlim_cur});
    }
  }
  Environment chosen;
  for (const std::string& item : splitExports(options.exported)) {
    if (const auto [name, value, hasEquals] = Assignment::of(item); hasEquals) {
      chosen[name] = value;
    } else if (toUpper(item) == "ALL") {
      context.needsBasics = false;
    } else if (userEnvironment().contains(item)) {
      chosen[item] = userEnvironment().at(item);
    }
  }
  if (options.isCyclic && submitter == kSbatch) {
    chosen["SRUN_DISTRIBUTION"] = "cyclic";
  }
  if (!context.needsBasics && chosen.empty()) {
    context.environment = packEnvironment(userEnvironment());
    return context;
  }
  if (context.needsBasics && submitter == kSbatch) {
    chosen["SLURM_EXPORT_ENV"] = options.exported;  // for its sruns
  }
  for (const auto& entry : userEnvironment()) {
    if (!context.needsBasics || entry.first.starts_with("SLURM_") || entry.first.starts_with("BERTH_")) {
      chosen.insert(entry);
    }
  }
  context.environment = packEnvironment(chosen);
  return context;
}

void complete(JobOptions& options, const std::string& command) {
  Submit& job = options.job;
  Details& details = job.details;
  job.token = newToken();
  job.array = options.array.empty() ? std::nullopt : std::optional(ArrayPart::parse(options.array));
  job.dependency = Dependency::parse(options.dependency);
  job.name = job.name.empty() ? fs::path(command).filename().native() : job.name;
  details.submitHost = hostName();
  const fs::path here = fs::current_path();
  details.submitFolder = details.workFolder.empty() ? "" : here;
  details.workFolder = details.workFolder.empty() ? here : here / details.workFolder;

  Shape& shape = job.request.shape;
  shape.maxNodes = options.usesFewestNodes ? shape.minNodes : shape.maxNodes;
  if (shape.tasks > 0 && shape.tasks < shape.minNodes) {
    inform(fmt::format("Warning: can't run {0} processes on {1} nodes, setting nnodes to {0}", shape.tasks,
                       shape.minNodes));
    shape.minNodes = shape.maxNodes = shape.tasks;
  }
  if (shape.maxNodes > 0 && shape.fewestNodes() > shape.maxNodes) {
    throw Error("{} tasks do not fit on {} nodes with --ntasks-per-node={}", shape.tasks, shape.maxNodes,
                shape.tasksPerNode);
  }
  if (shape.gpus > 0 && shape.gpusPerTask > 0) {
    shape.tasks = shape.tasks == 0 ? std::max<uint64_t>(shape.gpus / shape.gpusPerTask, 1) : shape.tasks;
    if (std::exchange(shape.gpus, 0) != shape.tasks * shape.gpusPerTask) {
      throw Error("--gpus is not --gpus-per-task times the number of tasks; leave one out");
    }
  }
  if ((shape.cpusPerGpu > 0 || shape.memoryPerGpu > 0) && !shape.asksForGres()) {
    throw Error("--cpus-per-gpu and --mem-per-gpu need GPUs; add --gpus");
  }
  if (!shape.isSound() || !job.request.isSound()) {
    throw Error("a list of nodes, features, licences or generic resources is too long");
  }
}

int awaitExitCode(Client& client, JobId id, const JobOptions& options) {
  std::fflush(stdout);
  // A script may go on and print meanwhile. Only a command that was typed leads its process group.
  if (options.isQuiet || ::getpgrp() != ::getpid()) {
    Activity::hideAll();
  }
  const Activity activity(fmt::format("Waiting for job {}", id));
  const Job job = client.ask<Awaited>(Await{id, true}).job;
  const int status = job.run ? job.run->status : 0;
  if (job.state == JobState::kCompleted) {
    return 0;
  }
  if (job.note) {
    complain(fmt::format("job {}: {}", job.label(), printable(*job.note)));
  }
  return WIFEXITED(status) && status != 0 ? WEXITSTATUS(status) : 1;
}

std::string describeTrial(const Submitted& answer) {
  return answer.isWaiting ? "Job would be accepted, and would wait for resources"
                          : "Job would be accepted, and its resources are free now";
}

}  // namespace berth::commands

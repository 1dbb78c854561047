#pragma once

#include "daemons/commands/client.hpp"
#include "daemons/host/flags.hpp"
#include "daemons/wire/streams.hpp"

namespace berth::commands {

enum Submitter : uint8_t { kSbatch, kSalloc, kSrun };

// All that sbatch, salloc and srun can be told.
struct JobOptions {
  Submit job;
  std::string array;  // these two are parsed last, since Slurm fails otherwise for them than for a flag
  std::string dependency;
  std::string exported = "ALL";
  std::optional<IndexSet> limits;
  bool isQuiet = false;
  bool usesFewestNodes = false;
  // sbatch.
  std::optional<std::string> wrapped;
  bool isParsable = false;
  bool waits = false;
  bool ignoresPbs = false;
  // salloc and srun.
  std::optional<Seconds> immediate;
  bool hasNoShell = false;
  // srun.
  JobId within = 0;
  std::string stepName;
  std::string mpi;
  std::optional<bool> killsOnBadExit;
  bool labels = false;
  bool isUnbuffered = false;
  bool wantsTerminal = false;
  bool overlaps = false;
  bool isExact = false;
  bool isCyclic = false;
  std::optional<Binding> binding;
  bool bindsMemory = false;
  bool hidesGpus = false;
};

Flags flagsFor(JobOptions& options, Submitter submitter);

// The environment, mask and limits that the job's processes get from this one.
Context contextFor(const JobOptions& options, Submitter submitter);

// Fills in what does not come from flags, and checks that those agree.
void complete(JobOptions& options, const std::string& command);

// Waits for the job to end.
int awaitExitCode(Client& client, JobId id, const JobOptions& options);

// The answer to --test-only.
std::string describeTrial(const Submitted& answer);

}  // namespace berth::commands

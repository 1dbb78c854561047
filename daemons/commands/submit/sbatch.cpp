#include <set>

#include "common/text.hpp"
#include "daemons/commands/client.hpp"
#include "daemons/commands/program.hpp"
#include "daemons/commands/submit/job_options.hpp"
#include "daemons/commands/submit/script.hpp"

namespace berth::commands {
namespace {

constexpr Usage kUsage{
    "sbatch [OPTION]... [SCRIPT [ARGUMENT]...]\n\n"
    "Options also come from the script's #SBATCH lines. With no SCRIPT, it is read from standard input.",
    "sbatch --time=30 --mem=4G job.sh\nsbatch --array=0-99%10 --wrap 'work $SLURM_ARRAY_TASK_ID'", true};

Script loadScript(const JobOptions& options, const Arguments& operands) {
  if (options.wrapped) {
    if (!operands.empty()) {
      throw Error("Script arguments not permitted with --wrap option");
    }
    return {"#!/bin/sh\n" + *options.wrapped + "\n"};
  }
  if (operands.empty()) {
    return Script::parse(readInput());
  }
  const bool isOnPath = !fs::exists(operands[0]) && !operands[0].contains('/');
  const fs::path file =
      isOnPath ? findProgram(operands[0], userEnvironment()).value_or(operands[0]) : fs::path(operands[0]);
  if (!fs::exists(file)) {
    throw Error("Unable to open file {}: there is no such file", operands[0]);
  }
  return Script::parse(readFile(file));
}

// The command line counts most, then the environment, then the script.
void applyInOrder(JobOptions& options, const Flags& flags, const Script& script, const Arguments& arguments) {
  options = {};
  script.apply(flags, kUsage);
  applyVariables(flags, userEnvironment(), "SBATCH_");
  if (userEnvironment().contains("SBATCH_EXPORT")) {
    options.exported = userEnvironment().at("SBATCH_EXPORT");
  }
  parseFlags(flags, kUsage, arguments);
  if (!options.ignoresPbs) {
    script.requireNoForeignLine("sbatch");
  }
}

// The job could say nothing of it, for want of its output. A node may have what this host lacks, so it is no error.
void warnOfMissingFolders(const Details& details) {
  const fs::path work = details.workFolder;
  for (const fs::path& folder :
       std::set{work / "", (work / details.output).parent_path() / "", (work / details.errors).parent_path() / ""}) {
    if (std::error_code unknown; !folder.native().contains('%') && !fs::exists(folder, unknown) && !unknown) {
      inform(fmt::format("warning: there is no folder {} here; the job will fail if its node has none",
                         printable(folder.native())));
      return;
    }
  }
}

}  // namespace

int sbatch(const Arguments& arguments) {
  JobOptions options;
  const Flags flags = flagsFor(options, kSbatch);
  const Arguments operands = parseFlags(flags, kUsage, arguments);
  Script script = loadScript(options, operands);
  applyInOrder(options, flags, script, arguments);
  const std::string unnamed = options.wrapped ? "wrap" : "sbatch";
  complete(options, operands.empty() ? unnamed : operands[0]);
  Submit& job = options.job;
  job.request.isBatch = true;
  job.details.command = operands.empty() ? "" : fs::absolute(operands[0]);
  job.payload = {std::move(script.text),
                 {operands.begin() + (operands.empty() ? 0 : 1), operands.end()},
                 pack(contextFor(options, kSbatch))};

  if (!options.isQuiet) {
    warnOfMissingFolders(job.details);
  }

  Client client;
  Submitted submitted;
  try {
    submitted = client.ask<Submitted>(std::move(job));
  } catch (const Refused& refusal) {
    throw Error("Batch job submission failed: {}", refusal.what());
  }
  if (submitted.job == 0) {
    inform(describeTrial(submitted));
    return 0;
  }
  if (options.isParsable || !options.isQuiet) {
    fmt::print("{}{}\n", options.isParsable ? "" : "Submitted batch job ", submitted.job);
  }
  return options.waits ? awaitExitCode(client, submitted.job, options) : 0;
}

}  // namespace berth::commands

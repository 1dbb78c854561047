#include <fcntl.h>
#include <unistd.h>

#include <csignal>

#include "daemons/commands/program.hpp"
#include "daemons/commands/run/allocation.hpp"
#include "daemons/commands/run/attendance.hpp"
#include "daemons/host/process_tree.hpp"

namespace berth::commands {
namespace {

constexpr Usage kUsage{
    "salloc [OPTION]... [COMMAND [ARGUMENT]...]\n\n"
    "COMMAND, or your shell, runs on this host. Its sruns run on the job's nodes.",
    "salloc -N2 --time=60\nsalloc -n8 mpirun ./solver", true};

}  // namespace

int salloc(const Arguments& arguments) {
  JobOptions options;
  const Flags flags = flagsFor(options, kSalloc);
  applyVariables(flags, userEnvironment(), "SALLOC_");
  Command command{parseFlags(flags, kUsage, arguments)};
  complete(options, options.hasNoShell ? "no-shell" : "interactive");
  options.job.request.outlivesOwner = options.hasNoShell;
  const auto say = [&](const std::string& text) {
    if (!options.isQuiet) {
      inform(text);
    }
  };

  Client client;
  const Awaited granted = allocate(client, options).value_or(Awaited());
  const JobId id = granted.job.id;
  say(fmt::format("Granted job allocation {}", id));
  if (options.hasNoShell) {
    return 0;
  }
  if (const std::string shell = variable(userEnvironment(), "SHELL"); command.arguments.empty()) {
    command.arguments = {shell.empty() ? "/bin/sh" : shell};
  }
  describeJob(command.environment, granted.job, granted.allocation);
  if (options.isCyclic) {
    command.environment["SRUN_DISTRIBUTION"] = "cyclic";
  }
  command.folder = options.job.details.workFolder;

  int status = 0;
  pid_t child = 0;
  bool isRevoked = false;
  const loop::OnChild onChild([&](pid_t ended, int result) {
    if (ended == child) {
      status = result;
      loop::stop();
    }
  });
  // The terminal sends the first two to the command as well.
  const loop::OnSignal interrupt(SIGINT, [] {});
  const loop::OnSignal quit(SIGQUIT, [] {});
  const loop::OnSignal term(SIGTERM, [&] { ::kill(child, SIGTERM); });
  const loop::OnSignal hangUp(SIGHUP, [&] { ::kill(child, SIGHUP); });
  child = startInForeground(command);
  Attendance attendance(client, [&](const Job& job) {
    isRevoked = true;
    inform(describeEnd(job));
    ::kill(child, ::isatty(STDIN_FILENO) == 1 ? SIGHUP : SIGTERM);
  });
  attendance.await({id, true, true});
  loop::run();
  if (!isRevoked) {
    say(fmt::format("Relinquishing job allocation {}", id));
    client.ask<Done>(Relinquish{id, status});
  }
  return exitCodeOf(status);
}

}  // namespace berth::commands

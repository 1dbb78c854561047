#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "daemons/commands/client.hpp"
#include "daemons/commands/program.hpp"
#include "daemons/commands/up/private_cluster.hpp"
#include "daemons/host/places.hpp"
#include "daemons/host/process_tree.hpp"
#include "daemons/model/host_list.hpp"
#include "daemons/wire/sockets.hpp"

namespace berth::commands {
namespace {

constexpr Usage kUsage{
    "berth up [OPTION]... [-- COMMAND...]\n\n"
    "Runs a cluster on this host, for you alone, until COMMAND ends or it is interrupted.\n"
    "COMMAND has sbatch, srun and the rest on its PATH, and its exit status is berth's.",
    "berth up -- bash\nberth up --nodes 2 -- srun -N2 -l hostname\n"
    "berth up --dir ~/cluster --set 'NodeName=node1 Gres=gpu:2' --set DefMemPerCPU=2G",
    true};

// Returns the command's exit code, or 0 if there is none.
int supervise(PrivateCluster& cluster, pid_t command, const sigset_t& signals) {
  while (command != 0 || cluster.isRunning()) {
    siginfo_t signal{};
    if (::sigwaitinfo(&signals, &signal) > 0 && signal.si_signo != SIGCHLD) {
      if (command == 0) {
        break;
      }
      if (signal.si_code != SI_KERNEL) {  // the terminal has told the command itself
        ::kill(command, signal.si_signo);
      }
    }
    int status = 0;
    for (pid_t child = 0; (child = ::waitpid(-1, &status, WNOHANG)) > 0;) {
      if (child == command) {
        return exitCodeOf(status);
      }
      cluster.onChild(child, status);
    }
  }
  return 0;
}

// It is easy to forget that sbatch does not wait.
void mentionUnfinishedJobs(const PrivateCluster& cluster) {
  try {
    if (!connectLocally(cluster.folder() / kControllerSocket)) {
      return;
    }
    Client client(cluster.environment());
    client.setPatience(5);
    const auto page = client.ask<JobPage>(ListJobs{{.states = {JobState::kPending, JobState::kRunning}}});
    if (std::ranges::any_of(page.jobs, [](const Packed<Job>& job) { return job.open().request->isBatch; })) {
      inform("the cluster stops before all jobs have ended; `sbatch --wait` waits for one, and --dir keeps them");
    }
  } catch (const Error&) {  // the controller is stopping already
    return;
  }
}

}  // namespace

int up(const Arguments& arguments) {
  std::string folder;
  PrivateOptions options;
  const Flags flags = {
      {"dir", 0, "DIR", "Keep the jobs and logs here, for the next run too", store(folder)},
      {"cpus", 0, "N", "CPUs that each node claims (default: the host's)", store(options.cpus, parsePositive)},
      {"nodes", 0, "N", "Nodes, named node1 and so on (default: 1)", store(options.nodes, parsePositive)},
      {"set", 0, "Key=Value", "A line of berth.conf", [&](const std::string& line) { options.lines.push_back(line); }}};
  const Arguments command = parseFlags(flags, kUsage, arguments);

  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGCHLD, SIGINT, SIGQUIT, SIGTERM, SIGHUP}) {
    sigaddset(&signals, signal);
  }
  std::signal(SIGCHLD, SIG_DFL);
  ::pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  PrivateCluster cluster(folder, options);
  cluster.start();
  if (!command.empty()) {
    if (command.size() == 1 && command[0].ends_with("sh") && ::isatty(STDIN_FILENO) != 0 &&
        !command[0].ends_with(".sh")) {
      inform(fmt::format("the cluster is up, with {}, until this shell ends", compressHosts(cluster.nodes())));
    }
    const int status = supervise(cluster, startInForeground({command, "", cluster.environment()}), signals);
    mentionUnfinishedJobs(cluster);
    return status;
  }
  const std::string place = displayCommand({cluster.folder()});
  fmt::print(
      "The cluster is up, with {}. Ctrl-C stops it. In another shell, run:\n  export BERTH_DIR={} "
      "PATH={}/commands:$PATH\n",
      compressHosts(cluster.nodes()), place, place);
  std::fflush(stdout);
  return supervise(cluster, 0, signals);
}

}  // namespace berth::commands

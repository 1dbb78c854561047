#include "daemons/commands/up/private_cluster.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <list>

#include <command_links.hpp>
#include "common/status_line.hpp"
#include "common/text.hpp"
#include "daemons/commands/client.hpp"
#include "daemons/host/places.hpp"
#include "daemons/host/process_tree.hpp"
#include "daemons/wire/sockets.hpp"

namespace berth::commands {
namespace {

constexpr size_t kNodeLimit = 1000;
constexpr int kStartTicks = 60'000;  // of a millisecond or more
constexpr int kStopTicks = 5'000;

void tick() { ::usleep(1000); }

// Nothing of the user's may be replaced or removed.
void requireOwn(const fs::path& folder, const fs::path& config) {
  struct stat status{};
  if (::stat(folder.c_str(), &status) != 0 || status.st_uid != ::geteuid() || (status.st_mode & S_IWOTH) != 0) {
    throw Error("others can change {}; choose another --dir", folder.native());
  }
  for (const char* name :
       {"berth.conf", "commands", "controller.log", "controller.pid", "nodes", "state", "stderr.log"}) {
    if (fs::exists(folder / name) && (!fs::exists(config) || !readFile(config).starts_with(kPrivateHeading))) {
      throw Error("{} is in the way, and `berth up` did not make it; choose another --dir", (folder / name).native());
    }
  }
}

}  // namespace

PrivateCluster::PrivateCluster(const fs::path& folder, const PrivateOptions& options)
    : folder_(folder.empty() ? temporary_.emplace(fs::temp_directory_path() / "berth-up-").path()
                             : fs::absolute(folder).lexically_normal()) {
  adoptOrphans();
  folder_ = folder_.has_filename() ? folder_ : folder_.parent_path();
  port_ = bindTcp("127.0.0.1", {});
  const std::string text = privateConfig(options, portOf(port_));
  const fs::path config = folder_ / "berth.conf";
  std::ranges::transform(Config::parse(text, config).nodes, std::back_inserter(nodes_), &NodeConfig::name);
  if (nodes_.size() > kNodeLimit) {
    throw Error("a private cluster has at most {} nodes", kNodeLimit);
  }
  if (fs::create_directories(folder_)) {
    fs::permissions(folder_, fs::perms::owner_all);
  }
  lock_ = File(folder_, O_RDONLY | O_DIRECTORY);
  if (::flock(lock_.descriptor(), LOCK_EX | LOCK_NB) != 0) {
    throw Error("another `berth up` is using {}; set BERTH_DIR to that folder to use its cluster", folder_.native());
  }
  requireOwn(folder_, config);
  File::create(config, 0600).write(text);
  errors_ = File::create(folder_ / "stderr.log", 0600);
  ::fcntl(errors_.descriptor(), F_SETFL, O_APPEND);

  const fs::path commands = folder_ / "commands";
  fs::create_directory(commands);
  for (const std::string& name : split(kCommandLinks, ' ')) {
    fs::remove(commands / name);
    fs::create_symlink(siblingProgram(name == "srun" || name == "salloc" ? "berth-run" : "berth"), commands / name);
  }
  environment_ = userEnvironment();
  // Those of a job that this runs in are about another cluster.
  std::erase_if(environment_,
                [](const auto& entry) { return entry.first.starts_with("SLURM") || entry.first == "BERTH_SOCKET"; });
  if (nodes_.size() > 1) {  // under mpirun, their shared memory would have the same name
    environment_.emplace("OMPI_MCA_btl", "^vader,openib,ofi");
  }
  environment_["BERTH_DIR"] = folder_;
  const std::string path = variable(environment_, "PATH");
  environment_["PATH"] = commands.native() + ":" + (path.empty() ? "/usr/bin:/bin" : path);
}

void PrivateCluster::launch(const Arguments& arguments) {
  daemons_[Process({arguments, "/", environment_}, {nullptr, &errors_, &errors_}).release()] = arguments;
}

Arguments PrivateCluster::agentCommand(const std::string& node) const {
  return {siblingProgram("berth-agent"),
          "--private",
          "-f",
          folder_ / "berth.conf",
          "--dir",
          folder_ / "nodes" / node,
          "--log",
          folder_ / fmt::format("agent-{}.log", node)};
}

void PrivateCluster::requireAlive() const {
  if (siginfo_t child{};
      ::waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) == 0 && daemons_.contains(child.si_pid)) {
    throw Error("the cluster did not start:\n{}", trim(readFile(folder_ / "stderr.log")));
  }
}

void PrivateCluster::enrolNodes(const std::string& invitation) const {
  std::list<Process> running;
  for (size_t i = 0; i < nodes_.size() || !running.empty(); ++i) {
    if (i < nodes_.size()) {
      const File input = File::inMemory();
      input.write(invitation);
      input.rewind();
      running.emplace_back(Command{agentCommand(nodes_[i]) + Arguments{"--name", nodes_[i], "enrol"}},
                           Streams{&input, nullptr, &errors_});
    }
    if (running.size() > 8 || i + 1 >= nodes_.size()) {
      if (running.front().wait() != 0) {
        throw Error("a node could not enrol:\n{}", trim(readFile(folder_ / "stderr.log")));
      }
      running.pop_front();
    }
  }
}

void PrivateCluster::start() {
  const Activity activity("Starting the cluster");
  fs::remove(folder_ / kControllerSocket);
  launch({siblingProgram("berth-controller"), "--private", "-f", folder_ / "berth.conf", "--dir", folder_});
  for (; !fs::exists(folder_ / kControllerSocket); tick()) {
    requireAlive();
  }
  Client client(environment_);
  enrolNodes(client.ask<Done>(Administer{Administer::Action::kInvite, nodes_}).text);
  for (const std::string& node : nodes_) {
    launch(agentCommand(node));
  }
  for (int ticks = 0; !std::ranges::all_of(client.describeNodes().nodes, &NodeView::isConnected); tick()) {
    requireAlive();
    if (++ticks == kStartTicks) {
      throw Error("not every node has registered; see the logs in {}", folder_.native());
    }
  }
}

void PrivateCluster::onChild(pid_t child, int status) {
  if (const auto daemon = daemons_.extract(child); daemon && status != 0) {
    // One that fails by itself will probably do so again.
    ::usleep(status == W_EXITCODE(1, 0) ? 500'000 : 0);
    launch(daemon.mapped());
  }
}

void PrivateCluster::stop() {
  const Activity activity("Stopping the cluster");
  const auto reap = [&] {
    for (pid_t child = 0; (child = ::waitpid(-1, nullptr, WNOHANG)) > 0;) {
      daemons_.erase(child);
    }
  };
  for (const auto& [process, arguments] : daemons_) {
    ::kill(process, SIGTERM);
    ::kill(process, SIGCONT);
  }
  for (int ticks = 0; reap(), !daemons_.empty() && ticks < kStopTicks; ++ticks) {
    tick();
  }
  for (int ticks = 0; reap(), hasChildren() && ticks < kStopTicks; ++ticks) {
    killChildren();
    tick();
  }
  for (const char* file : {kControllerSocket, "controller.pid"}) {
    fs::remove(folder_ / file);
  }
  // The next run takes the jobs that were running for lost, and requeues them.
  removeTree(folder_ / "nodes");
}

PrivateCluster::~PrivateCluster() {
  try {
    stop();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "berth: %s\n", error.what());
  }
}

}  // namespace berth::commands

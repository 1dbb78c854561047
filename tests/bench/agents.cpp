// Usage: bench-agents COUNT EMPTY_FOLDER
//
// Starts a real controller, and a process that has the agent's real link, with a key of its own, for each of so many
// nodes. Each node gets a job, which it only pretends to run. The controller is then killed and started again.
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <list>

#include "common/text.hpp"
#include "daemons/agent/enrolment.hpp"
#include "daemons/commands/client.hpp"
#include "daemons/host/file_limit.hpp"
#include "daemons/host/places.hpp"
#include "daemons/model/host_list.hpp"
#include "daemons/wire/sockets.hpp"

namespace berth {
namespace {

constexpr double kPatience = 300;

class PretendAgent {
 public:
  explicit PretendAgent(const fs::path& spool)
      : uplink_({[this](const Downward& message) { onMessage(message); }, [] {},
                 [spool] { return agent::loadCredential(spool); }, [](const Credential&) {}}) {}

 private:
  void onMessage(const Downward& message) {
    const auto* order = std::get_if<Order>(&message);
    if (std::holds_alternative<Welcome>(message)) {
      uplink_.send(Registration{"first", {.cpus = 1, .memory = 1000}, holdings_});
    } else if (std::holds_alternative<Heartbeat>(message)) {
      uplink_.send(Vitals());
    } else if (order != nullptr && std::holds_alternative<Launch>(order->body)) {
      holdings_.push_back({order->attempt});
    }
  }

  std::vector<Holding> holdings_;
  Uplink uplink_;
};

[[noreturn]] void beAgents(const fs::path& folder, const Words& nodes, const std::string& invitation) {
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  ::dup2(File::create(folder / "agents.log").descriptor(), STDERR_FILENO);
  std::signal(SIGPIPE, SIG_IGN);
  allowManyFiles();
  for (const std::string& node : nodes) {
    fs::create_directories(folder / "nodes" / node);
    agent::enrol(folder / "nodes" / node, node, Invitation::parse(invitation));
  }
  std::list<PretendAgent> agents;
  std::ranges::for_each(nodes, [&](const std::string& node) { agents.emplace_back(folder / "nodes" / node); });
  loop::run();
  std::_Exit(1);
}

pid_t startController(const fs::path& folder) {
  return Process({{siblingProgram("berth-controller"), "--private", "-f", folder / "berth.conf", "--dir", folder}}, {})
      .release();
}

// Returns the longest that the controller took to list them.
double awaitNodes(commands::Client& client, bool withJobs) {
  double longest = 0;
  for (const double began = loop::now(); loop::now() < began + kPatience; ::usleep(100'000)) {
    const double asked = loop::now();
    const ClusterView view = client.describeNodes();
    longest = std::max(longest, loop::now() - asked);
    if (std::ranges::all_of(
            view.nodes, [&](const NodeView& node) { return node.isConnected && node.used.cpus.empty() != withJobs; })) {
      return longest;
    }
  }
  throw Error("not every node has come; see the logs");
}

void run(uint64_t count, const fs::path& folder) {
  const std::string nodes = fmt::format("node[1-{}]", count);
  const File port = bindTcp("127.0.0.1", {});
  File::create(folder / "berth.conf")
      .write(fmt::format("ControllerHost=127.0.0.1 ControllerAddress=127.0.0.1 "
                         "ControllerPort={}\nNodeName={}\nPartitionName=p Nodes=ALL\n",
                         portOf(port), nodes));
  pid_t controller = startController(folder);
  while (!fs::exists(folder / kControllerSocket)) {
    ::usleep(10'000);
  }
  commands::Client client({{"BERTH_DIR", folder}});
  const std::string invitation = client.ask<Done>(Administer{Administer::Action::kInvite, expandHosts(nodes)}).text;
  if (::fork() == 0) {
    beAgents(folder, expandHosts(nodes), invitation);
  }
  awaitNodes(client, false);
  client.ask<Submitted>(Submit{.token = "jobs",
                               .request = {.isBatch = true},
                               .array = ArrayPart::parse(fmt::format("1-{}", count)),
                               .payload = {"script"}});
  awaitNodes(client, true);

  ::kill(controller, SIGKILL);
  ::waitpid(controller, nullptr, 0);
  const double began = loop::now();
  controller = startController(folder);
  const double longest = awaitNodes(client, true);
  fmt::print("{} agents were back {:.1f} s after the restart; meanwhile a list of the nodes took {:.2f} s at most\n",
             count, loop::now() - began, longest);
  if (!client.ask<JobPage>(ListJobs{.source = ListJobs::Source::kHistory}).jobs.empty()) {
    throw Error("a job was lost or requeued");
  }
  const std::string status = readFile(fmt::format("/proc/{}/status", controller));
  fmt::print("no job noticed; the controller's {}\n", split(status.substr(status.find("VmHWM")), '\n')[0]);
}

}  // namespace
}  // namespace berth

int main(int count, char** words) {
  try {
    berth::run(berth::parsePositive(count == 3 ? words[1] : ""), std::filesystem::absolute(words[2]));
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "bench-agents: %s\n", error.what());
    return 1;
  }
}

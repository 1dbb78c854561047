#include "daemons/agent/agent.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "common/build_info.hpp"
#include "common/error.hpp"
#include "common/text.hpp"
#include "daemons/agent/enrolment.hpp"
#include "daemons/agent/step/cgroup.hpp"
#include "daemons/host/log.hpp"
#include "daemons/host/places.hpp"
#include "daemons/host/process_tree.hpp"
#include "daemons/wire/overloaded.hpp"
#include "daemons/wire/sockets.hpp"

namespace berth::agent {
namespace {

constexpr const char* kKeepers = "keepers";
constexpr const char* kScripts = "scripts";
// To a command that has asked for a restart through this agent, and would otherwise ask again.
constexpr double kTimeToReply = 0.1;
constexpr size_t kMarkSize = 8;

// The keepers' records hold for one boot, and for as long as their folder does.
std::string findIncarnation(const fs::path& spool) {
  const std::string boot(trim(readFile("/proc/sys/kernel/random/boot_id")));
  const fs::path file = spool / kKeepers / "incarnation";
  if (!fs::exists(file) || !readFile(file).starts_with(boot)) {
    removeTree(spool / kKeepers);
    removeTree(spool / kScripts);
    makeOwnFolder(spool / kKeepers, 0700);
    publishFile(file, boot + "/" + toHex(randomBytes(8)), 0600);
  }
  makeOwnFolder(spool / kScripts, 0711);
  return readFile(file);
}

}  // namespace

Agent::Agent(DaemonOptions options, AgentPlaces places, patching::Renewal& renewal)
    : options_(std::move(options)),
      places_(std::move(places)),
      renewal_(renewal),
      local_(patching::loadAgentSettings(options_)),
      host_(examineHost(local_.gpuDevices)),
      incarnation_(findIncarnation(places_.spool)),
      cgroupRoot_(step::prepareCgroupRoot(local_.cgroupRoot, !options_.isPrivate)),
      uplink_({[this](const Downward& message) { onDownward(message); },
               [this] {
                 isRegistered_ = isWelcome_ = false;
                 health_.reset();
                 commands_.onLost();
               },
               [this] { return loadCredential(places_.spool); },
               [this](const Credential& credential) { saveCredential(places_.spool, credential); }}),
      lanes_(places_.spool / kKeepers, host_,
             {.node = uplink_.node(), .scriptFolder = places_.spool / kScripts, .cgroupRoot = cgroupRoot_},
             [this](const Holding& holding) { onHolding(holding); }),
      gathering_(places_.spool / kKeepers,
                 [this] {
                   if (isRegistered_) {
                     sendVitals();
                   }
                 }),
      commands_(places_.socket, options_.isPrivate, uplink_) {
  log::info("{} has {} CPUs, {} MB and {} GPUs; jobs are held to their limits by {}", uplink_.node(),
            host_.hardware.cpus, host_.hardware.memory, host_.gpuDevices.size(),
            cgroupRoot_.empty() ? "affinity and sampling" : "cgroups in " + cgroupRoot_);
}

void Agent::abandonJobs() const { removeTree(places_.spool / kKeepers); }

void Agent::onDownward(const Downward& message) {
  std::visit(Overloaded{[&](const Welcome& welcome) { onWelcome(welcome); },
                        [&](const Order& order) { lanes_.onOrder(order); },
                        [&](const Recall&) {
                          isRegistered_ = false;
                          registerIfReady();
                        },
                        [&](const Objection& objection) { log::warning("this host is refused: {}", objection.cause); },
                        [&](const ReleaseClaims& claims) { surveyor_.release(claims); },
                        [&](const Relayed& reply) { commands_.onReply(reply); },
                        [&](const Heartbeat& beat) {
                          if (!beat.isQuiet) {
                            sendVitals();
                          }
                        },
                        [&](const Renew& renew) {
                          renew.insists ? restarting_.set(kTimeToReply) : uplink_.send(renewal_.answer(renew.restarts));
                        },
                        [&](const Summon& summon) { startPatcher(summon.member); }, [&](const Stop&) { loop::stop(); },
                        [](const auto&) {}},
             message);
}

void Agent::onWelcome(const Welcome& welcome) {
  try {
    local_ = patching::loadAgentSettings(options_);
  } catch (const Error& error) {
    log::warning("this host's own settings stay as they were: {}", error.what());
  }
  Settings settings = settingsOnNode(welcome.settings, local_);
  programProblem_ = vetPrograms(settings, local_, options_.configFile);
  log::open(places_.log, settings.logSize << 20);

  std::vector<uint32_t> cpus = host_.cpus;
  std::ranges::rotate(cpus, cpus.begin() + static_cast<ptrdiff_t>(welcome.firstCpu % cpus.size()));
  lanes_.setUp({uplink_.node(),
                places_.socket,
                places_.spool / kScripts,
                cgroupRoot_,
                uplink_.controllerAddress(),
                settings.bindsCpus ? cpus : std::vector<uint32_t>(),
                host_.gpuDevices,
                settings.prolog,
                settings.epilog,
                settings.prologTimeout,
                settings.killWait,
                settings.unkillableTimeout,
                parseLimitNames(settings.propagatedLimits) - parseLimitNames(settings.withheldLimits),
                settings.allowsSystemUsers || ::geteuid() != 0 ? 0 : settings.firstUserId,
                settings.swapPercent,
                host_.places,
                gathering_.setUp(settings, local_, uplink_.node()),
                {},
                surveyor_.setUp(local_, options_.configFile, uplink_.clusterKey().substr(0, kMarkSize))});
  isRegistered_ = isRegistered_ && offering() == offered_;
  isWelcome_ = true;
  uplink_.send(renewal_.answer(false));
  commands_.onWelcome();
  surveyor_.survey();
  healthCheck_.setUp(settings, uplink_.node());
}

void Agent::sendVitals() {
  Vitals vitals = takeVitals();
  vitals.power = gathering_.power();
  uplink_.send(vitals);
}

// It outlives this agent.
void Agent::startPatcher(const std::string& member) const {
  try {
    Command command{{siblingProgram("berth-patcher"), "serve", member, options_.configFile}, "/"};
    command.environment["BERTH_SOCKET"] = places_.socket;
    const File errors = File::duplicate(STDERR_FILENO, "standard error");
    Process(command, {nullptr, nullptr, &errors}).release();
  } catch (const Error& error) {
    log::warning("{}", error.what());
  }
}

void Agent::restart() {
  try {
    renewal_.insist();
  } catch (const Error& error) {
    log::warning("this agent does not restart: {}", error.what());
  }
}

void Agent::onHealth(const std::string& problem) {
  if (isWelcome_) {
    health_ = programProblem_.empty() ? problem : programProblem_;
    isRegistered_ ? uplink_.send(Health{*health_}) : registerIfReady();
  }
}

// The controller finds a claim that was left behind in the next inventory.
void Agent::onHolding(const Holding& holding) {
  if (isRegistered_) {
    uplink_.send(holding);
  }
  if (holding.phase == Holding::Phase::kOver && !holding.hasReleasedClaim) {
    surveyor_.survey();
  }
}

void Agent::onInventory(const Inventory& inventory) { isRegistered_ ? uplink_.send(inventory) : registerIfReady(); }

Offering Agent::offering() const {
  return surveyor_.isLogin() ? Offering{local_.isPerNuma, {}, true, berthVersion()} : offeringOf(host_, local_);
}

// Not before its first health check and inventory, so that no job lands on a sick node or a login host.
void Agent::registerIfReady() {
  if (!isWelcome_ || !health_ || (surveyor_.isLogin() && !surveyor_.latest())) {
    return;
  }
  isRegistered_ = true;
  offered_ = offering();
  uplink_.send(Health{*health_});
  sendVitals();
  uplink_.send(Registration{incarnation_, host_.hardware, lanes_.holdings(), offered_, surveyor_.latest()});
}

}  // namespace berth::agent

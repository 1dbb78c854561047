#include "daemons/agent/agent.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "common/error.hpp"
#include "common/text.hpp"
#include "daemons/agent/enrolment.hpp"
#include "daemons/agent/step/cgroup.hpp"
#include "daemons/agent/step/node_environment.hpp"
#include "daemons/host/log.hpp"
#include "daemons/host/places.hpp"
#include "daemons/host/process_tree.hpp"
#include "daemons/wire/overloaded.hpp"
#include "daemons/wire/sockets.hpp"

namespace berth::agent {
namespace {

constexpr const char* kKeepers = "keepers";
constexpr const char* kScripts = "scripts";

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
      inventory_(takeInventory(local_.gpuDevices)),
      incarnation_(findIncarnation(places_.spool)),
      cgroupRoot_(step::prepareCgroupRoot(local_.cgroupRoot, !options_.isPrivate)),
      uplink_({[this](const Downward& message) { onDownward(message); },
               [this] {
                 isRegistered_ = isWelcome_ = false;
                 commands_.onLost();
               },
               [this] { return loadCredential(places_.spool); },
               [this](const Credential& credential) { saveCredential(places_.spool, credential); }}),
      pool_(places_.spool / kKeepers,
            {[this](KeeperId keeper, const Holding& holding) { roster_.onHolding(keeper, holding); },
             [this](KeeperId keeper, bool wasIdle) { onKeeperGone(keeper, wasIdle); }}),
      roster_(pool_,
              [this](const Holding& holding) {
                if (isRegistered_) {
                  uplink_.send(holding);
                }
              }),
      gathering_(places_.spool / kKeepers,
                 [this] {
                   if (isRegistered_) {
                     sendVitals();
                   }
                 }),
      commands_(places_.socket, options_.isPrivate, uplink_) {
  for (const auto& [keeper, attempt] : pool_.recover()) {
    roster_.adopt(keeper, attempt);
  }
  log::info("{} has {} CPUs, {} MB and {} GPUs; jobs are held to their limits by {}", uplink_.node(),
            inventory_.hardware.cpus, inventory_.hardware.memory, inventory_.gpuDevices.size(),
            cgroupRoot_.empty() ? "affinity and sampling" : "cgroups in " + cgroupRoot_);
}

void Agent::abandonJobs() const { removeTree(places_.spool / kKeepers); }

void Agent::onDownward(const Downward& message) {
  std::visit(Overloaded{[&](const Welcome& welcome) { onWelcome(welcome); },
                        [&](const Order& order) { roster_.onOrder(order); },
                        [&](const Relayed& reply) { commands_.onReply(reply); },
                        [&](const Heartbeat& beat) {
                          if (!beat.isQuiet) {
                            sendVitals();
                          }
                        },
                        [&](const Renew& renew) { uplink_.send(renewal_.answer(renew.restarts)); },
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

  std::vector<uint32_t> cpus = inventory_.cpus;
  std::ranges::rotate(cpus, cpus.begin() + static_cast<ptrdiff_t>(welcome.firstCpu % cpus.size()));
  pool_.setUp({uplink_.node(), places_.socket, places_.spool / kScripts, cgroupRoot_, uplink_.controllerAddress(),
               settings.bindsCpus ? cpus : std::vector<uint32_t>(), inventory_.gpuDevices, settings.prolog,
               settings.epilog, settings.prologTimeout, settings.killWait, settings.unkillableTimeout,
               parseLimitNames(settings.propagatedLimits) - parseLimitNames(settings.withheldLimits),
               settings.allowsSystemUsers || ::geteuid() != 0 ? 0 : settings.firstUserId, settings.swapPercent,
               inventory_.places, gathering_.setUp(settings, local_, uplink_.node())});
  isWelcome_ = true;
  uplink_.send(renewal_.answer(false));
  commands_.onWelcome();
  health_.setUp(settings, uplink_.node());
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
    const File errors = File::adopt(::fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 3), "standard error");
    Process(command, {nullptr, nullptr, &errors}).release();
  } catch (const Error& error) {
    log::warning("{}", error.what());
  }
}

// The node registers only after its first check, so that no job lands on a sick one.
void Agent::onHealth(const std::string& problem) {
  if (!isWelcome_) {
    return;
  }
  uplink_.send(Health{programProblem_.empty() ? problem : programProblem_});
  if (!std::exchange(isRegistered_, true)) {
    sendVitals();
    uplink_.send(Registration{incarnation_, inventory_.hardware, roster_.holdings()});
  }
}

// The report leaves only after this returns.
void Agent::onKeeperGone(KeeperId keeper, bool wasIdle) {
  if (const std::optional<Attempt> orphan = roster_.onKeeperGone(keeper, wasIdle)) {
    log::warning("the berth-step process of job {} has died; killing what is left of the job", orphan->job);
    const std::string name = step::attemptName(uplink_.node(), *orphan);
    killMarked(fmt::format("{}={}", step::kAttemptVariable, (places_.spool / kScripts / name).native()),
               pool_.sessionOf(keeper));
    step::removeCgroup(cgroupRoot_, name);
    ::unlink((places_.spool / kScripts / name).c_str());
  }
}

}  // namespace berth::agent

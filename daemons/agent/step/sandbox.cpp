#include "daemons/agent/step/sandbox.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "common/error.hpp"
#include "daemons/agent/step/node_environment.hpp"
#include "daemons/host/occupancy.hpp"
#include "daemons/wire/frames.hpp"
#include "daemons/wire/sockets.hpp"

namespace berth::step {
namespace {

// The controller's word is taken for who the user is, but not for what groups they have.
void chooseUser(ChildPlan& plan, const User& user, const KeeperSetup& setup) {
  if (::geteuid() != 0) {
    if (user.uid != ::geteuid()) {
      throw Error("the agent is not root, and so runs only its own user's jobs");
    }
    return;
  }
  if (user.uid < setup.firstUserId) {
    throw Error("{} is a system user; set AllowSystemUsers=YES in the node's own berth.conf to let it run jobs",
                user.name);
  }
  if (user.uid == 0 && user.gid == ::getegid()) {
    return;
  }
  std::optional<Account> account = findAccount(user.uid);
  if (!account) {
    throw Error("user {} (uid {}) is unknown here", user.name, user.uid);
  }
  plan.groups = groupsOf(*account);
  if (std::ranges::count(plan.groups, user.gid) == 0) {
    throw Error("{} is not in group {} here", account->name, user.gid);
  }
  account->gid = user.gid;
  plan.user = account;
}

}  // namespace

Sandbox::Sandbox(const KeeperSetup& setup, const Launch& launch) : setup_(setup), launch_(launch) {
  chooseUser(base_, launch.job.request->user, setup);
  occupancy_ = File(fs::path(setup.socket).replace_filename(kOccupancyFile), O_RDONLY | O_CREAT, 0600);
  if (!occupy(occupancy_.descriptor(), launch.job.request->user.uid)) {
    throw systemError("lock", kOccupancyFile);
  }
  const Resources& resources = launch.share.resources;
  base_.cpus = systemCpus(setup, resources.cpus);
  base_.numaNodes = setup.numaNodes;
  if (setup.cgroupRoot.empty()) {
    return;
  }
  cgroup_ = std::make_unique<Cgroup>(setup.cgroupRoot, attemptName(setup.node, launch.job.attempt()), base_.cpus,
                                     resources.memory, swap());
  base_.cgroup = cgroup_->folder();
  confinesGpus_ = ::geteuid() == 0 && !setup.gpuDevices.empty();
  Words others;
  for (const uint32_t gpu :
       (IndexSet::range(0, confinesGpus_ ? setup.gpuDevices.size() : 0) - resources.gpus()).list()) {
    others.push_back(setup.gpuDevices[gpu]);
  }
  cgroup_->denyDevices(others);
}

Sandbox::~Sandbox() {
  cgroup_.reset();  // which kills what could still write
  if (!script_.empty()) {
    removeScript(script_);
  }
  if (hasHadSteps_) {
    removeSharedMemory(attemptMark(setup_, launch_.job.attempt()));
  }
}

// CUDA counts only the devices that it can open.
std::vector<uint32_t> Sandbox::cudaNumbers(const IndexSet& gpus) const {
  std::vector<uint32_t> numbers = gpus.list();
  for (uint32_t& number : numbers) {
    number = confinesGpus_ ? static_cast<uint32_t>((launch_.share.resources.gpus() & IndexSet::range(0, number)).size())
                           : number;
  }
  return numbers;
}

void Sandbox::handOver(const fs::path& path, std::string_view content) const {
  File file(path, O_WRONLY | O_CREAT | O_TRUNC, 0500);
  file.write(content);
  if (base_.user && ::fchown(file.descriptor(), base_.user->uid, base_.user->gid) != 0) {
    throw systemError("hand over", path.native());
  }
  file.close();
}

pid_t Sandbox::startScript(const Payload& payload, int complaints, int gate) {
  if (payload.script.empty()) {
    throw Error("the script is damaged");
  }
  script_ = attemptMark(setup_, launch_.job.attempt());
  handOver(script_, payload.script);

  const Details details = launch_.job.details.open();
  ChildPlan plan = base_;
  inherit(plan, payload.context.open(), setup_, launch_);
  showGpus(plan.environment, cudaNumbers(launch_.share.resources.gpus()), setup_);
  for (const char* name : {"SLURM_NODEID", "SLURM_PROCID", "SLURM_LOCALID", "SLURM_GTIDS"}) {
    plan.environment[name] = "0";
  }
  plan.environment["ENVIRONMENT"] = "BATCH";
  plan.environment["HOSTNAME"] = setup_.node;
  plan.environment["PWD"] = plan.folder = details.workFolder;
  plan.files = scriptFiles(launch_.job, details, setup_.node);
  plan.appends = details.appends || (launch_.job.restarts > 0 && !details.truncates);
  plan.arguments = Arguments{script_} + payload.arguments;
  if (details.dialect != Dialect::kSlurm) {
    const std::string hosts = hostFileOf(script_);
    handOver(hosts, describeInDialect(plan.environment, launch_.job, launch_.allocation, hosts));
  }
  if (!details.loginShell.empty()) {  // the mark is the script's path
    plan.title = "-" + fs::path(details.loginShell).filename().native();
    plan.arguments = {details.loginShell, "-c", fmt::format("exec \"${}\"", kAttemptVariable)};
  }
  plan.complaints = complaints;
  plan.gate = gate;
  return spawnCheaply(std::move(plan));
}

// Outside the cgroup, which may be full.
pid_t Sandbox::tellScript(const std::string& line) const {
  return spawn({.user = base_.user,
                .groups = base_.groups,
                .files = {"", "", scriptFiles(launch_.job, launch_.job.details.open(), setup_.node)[2]},
                .appends = true,
                .message = line + "\n"});
}

// It is this very program, even if a patch has since replaced the file.
StepProcess Sandbox::startStep(const LaunchStep& step) {
  hasHadSteps_ = true;
  const IndexSet own = step.resources.gpus();
  const StepBrief brief{step,
                        {launch_.job, launch_.allocation, launch_.share},
                        setup_,
                        systemCpus(setup_, step.resources.cpus),
                        cudaNumbers(own.empty() ? launch_.share.resources.gpus() : own)};
  File briefing = File::inMemory();
  const std::string bytes = encode(StreamMessage(brief));
  briefing.write(bytes);
  auto [ours, theirs] = socketPair();
  ChildPlan plan = base_;
  plan.cpus = brief.cpus;
  plan.descriptors = {theirs.descriptor(), -1, -1, briefing.descriptor()};
  plan.arguments = {"/proc/self/exe", "tasks"};
  plan.title = "berth-step";
  plan.environment = {{"PATH", variable(userEnvironment(), "PATH")},
                      {kAttemptVariable, attemptMark(setup_, launch_.job.attempt())}};
  return {spawn(std::move(plan)), std::move(ours), std::move(briefing), bytes.size()};
}

std::pair<User, std::vector<uint32_t>> Sandbox::identity() const {
  const std::optional<Account> account = base_.user ? base_.user : findAccount(::geteuid());
  return {account ? User{account->uid, account->gid, account->name}
                  : User{::geteuid(), ::getegid(), std::to_string(::geteuid())},
          base_.groups};
}

pid_t startHook(const std::string& program, const char* context, const KeeperSetup& setup, const Launch& launch) {
  ChildPlan plan{.descriptors = {-1, STDERR_FILENO, STDERR_FILENO, -1}, .arguments = {program}};
  inherit(plan, {.umask = 022}, setup, launch);
  showGpus(plan.environment, launch.share.resources.gpus().list(), setup);
  plan.environment.erase(kAttemptVariable);
  plan.environment["PATH"] = variable(userEnvironment(), "PATH");
  plan.environment["SLURM_SCRIPT_CONTEXT"] = context;
  plan.environment["SLURM_JOB_WORK_DIR"] = launch.job.details.open().workFolder;
  return spawn(std::move(plan));
}

}  // namespace berth::step

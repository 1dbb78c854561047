#include "daemons/agent/step/tasks.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <set>

#include "common/error.hpp"
#include "daemons/agent/step/binding.hpp"
#include "daemons/agent/step/metering/exit.hpp"
#include "daemons/agent/step/mpi.hpp"
#include "daemons/agent/step/node_environment.hpp"
#include "daemons/agent/step/task_streams.hpp"
#include "daemons/host/process_tree.hpp"
#include "daemons/model/host_list.hpp"
#include "daemons/wire/connection.hpp"
#include "daemons/wire/overloaded.hpp"
#include "daemons/wire/seal.hpp"
#include "daemons/wire/sockets.hpp"

namespace berth::step {
namespace {

constexpr size_t kBacklogLimit = size_t{1} << 20;
constexpr double kSamplingInterval = 0.5;
constexpr double kSweepInterval = 0.05;

class Tasks {
 public:
  explicit Tasks(const File& briefing)
      : briefing_(briefing),
        brief_(std::get<StepBrief>(decode<StreamMessage>(capturedText(briefing)))),
        seal_(brief_.step.rendezvous.key, brief_.step.nodeIndex, Seal::Side::kNode),
        srun_(connectTcp(srunAddress(), brief_.step.rendezvous.port), kReplyLimit,
              {[this](std::string_view bytes) { onMessage(seal_.open(bytes)); },
               [this](const std::string&) { onSrunGone(); }, [this] { streams_.pause(false); }}),
        keeper_(File::adopt(STDIN_FILENO, "the keeper"), kCallLimit,
                {[this](std::string_view bytes) {
                   isJobEnding_ = true;
                   send(decode<StreamMessage>(bytes));
                 },
                 [this](const std::string&) { finish(); }}) {
    srun_.send(Seal::introduce(seal_));
  }

 private:
  [[nodiscard]] const std::string& srunAddress() const {
    return brief_.step.rendezvous.address.empty() ? brief_.setup.controllerAddress : brief_.step.rendezvous.address;
  }

  void send(const StreamMessage& message) {
    srun_.send(seal_.close(message));
    if (srun_.unsent() > kBacklogLimit && srun_.isOpen()) {
      streams_.pause(true);
    }
  }

  void onMessage(const StreamMessage& message) {
    std::visit(
        Overloaded{[&](const TaskSetup& setup) { start(setup); }, [&](const Input& input) { streams_.feed(input); },
                   [&](const WindowSize& size) { streams_.resize(size); },
                   [&](const Signal& signal) { signalAll(descendantsOf(::getpid()), signal.number); },
                   [&](const Fence& fence) {
                     if (mpi_) {
                       mpi_->onFence(fence);
                     }
                   },
                   [](const auto&) {}},
        message);
  }

  [[nodiscard]] ChildPlan basePlan(const std::vector<uint32_t>& own) const {
    ChildPlan plan{.appends = true, .folder = setup_.workFolder, .arguments = setup_.arguments};
    inherit(plan, setup_.context, brief_.setup, brief_.launch);
    std::vector<uint64_t> counts(std::ranges::max(setup_.nodeOfTask) + 1);
    for (const uint32_t node : setup_.nodeOfTask) {
      ++counts[node];
    }
    Environment& environment = plan.environment;
    environment["SLURM_STEP_ID"] = environment["SLURM_STEPID"] = std::to_string(brief_.step.id);
    environment["SLURM_STEP_NODELIST"] = setup_.nodeList;
    environment["SLURM_STEP_NUM_NODES"] = environment["SLURM_NNODES"] = std::to_string(counts.size());
    environment["SLURM_STEP_NUM_TASKS"] = environment["SLURM_NTASKS"] = environment["SLURM_NPROCS"] =
        std::to_string(setup_.nodeOfTask.size());
    environment["SLURM_STEP_TASKS_PER_NODE"] = environment["SLURM_TASKS_PER_NODE"] = compressCounts(counts);
    environment["SLURM_NODEID"] = std::to_string(brief_.step.nodeIndex);
    environment["SLURM_GTIDS"] = commaList(own);
    environment["SLURM_CPUS_ON_NODE"] = std::to_string(brief_.step.resources.cpus.size());
    environment["SLURM_LAUNCH_NODE_IPADDR"] = environment["SLURM_SRUN_COMM_HOST"] = srunAddress();
    environment["SLURM_SRUN_COMM_PORT"] = std::to_string(brief_.step.rendezvous.port);
    environment[kStepVariable] = stepMark(brief_.setup, brief_.launch.job.attempt(), brief_.step.id);
    environment["SLURM_JOB_NAME"] = setup_.name.empty() ? brief_.launch.job.name : setup_.name;
    environment["PWD"] = setup_.workFolder;
    if (setup_.namedCpusPerTask > 0) {
      environment["SLURM_CPUS_PER_TASK"] = std::to_string(setup_.namedCpusPerTask);
    }
    return plan;
  }

  void startTask(ChildPlan plan, uint32_t task, size_t local) {
    plan.cpus = cpusOfTask(brief_.cpus, brief_.setup.places, setup_, local);
    plan.numaNodes = setup_.bindsMemory ? numaNodesOf(plan.cpus, brief_.setup.places) : plan.numaNodes;
    showGpus(plan.environment,
             setup_.hidesGpus ? std::vector<uint32_t>() : slice(brief_.gpus, local, setup_.gpusPerTask), brief_.setup);
    plan.environment["SLURM_PROCID"] = std::to_string(task);
    plan.environment["SLURM_LOCALID"] = std::to_string(local);
    for (size_t i = 0; i < std::min(setup_.files.size(), plan.files.size()); ++i) {
      const NamePlace place{brief_.launch.job, brief_.setup.node, brief_.step.id, brief_.step.nodeIndex, task};
      plan.files.at(i) = setup_.files[i].empty() ? "" : expandFileName(setup_.files[i], place, setup_.workFolder);
      // Tasks may share a file, so it is emptied before the first starts. One that cannot be is the task's to report.
      if (i > 0 && !setup_.appends && !plan.files.at(i).empty() && emptied_.insert(plan.files.at(i)).second) {
        std::ignore = ::truncate(plan.files.at(i).c_str(), 0);
      }
    }
    const File channel = mpi_ ? mpi_->connect(local, task, plan) : File();
    const std::vector<File> theirs = streams_.connect(task, plan);
    const pid_t process = spawn(std::move(plan));
    running_[process] = started_[process] = task;
    tellKeeper({task, process, microsecondsNow()});
  }

  // The tasks matter more than their figures, so a failure is let pass.
  void tellKeeper(const TaskEvent& event) const {
    const std::string frame = framed(encode(event));
    std::ignore = ::write(briefing_.descriptor(), frame.data(), frame.size());
  }

  void start(const TaskSetup& setup) {
    setup_ = setup;
    std::vector<uint32_t> own;
    for (uint32_t task = 0; task < setup_.nodeOfTask.size(); ++task) {
      if (setup_.nodeOfTask[task] == brief_.step.nodeIndex) {
        own.push_back(task);
      }
    }
    try {
      const ChildPlan plan = basePlan(own);
      mpi_ = startMpi(brief_, setup_, [this](const StreamMessage& message) { send(message); });
      for (size_t local = 0; local < own.size() && !isJobEnding_; ++local) {
        startTask(plan, own[local], local);
      }
    } catch (const Error& error) {
      send(Abort{1, fmt::format("{}: {}", brief_.setup.node, error.what())});
    }
    if (setup_.memoryLimit > 0) {
      sampling_.set(kSamplingInterval);
    }
    if (running_.empty()) {
      finish();
    }
  }

  void checkMemory() {
    if (const std::vector<pid_t> all = descendantsOf(::getpid()); useMoreThan(all, setup_.memoryLimit)) {
      send(Abort{1, fmt::format("{}: Out Of Memory: the step used more than its {}", brief_.setup.node,
                                formatMemory(setup_.memoryLimit))});
      signalAll(all, SIGKILL);
    }
    sampling_.set(kSamplingInterval);
  }

  // An orphan counts for the task in whose session it was, or else for the first.
  void onChild(pid_t child, int status) {
    const auto owner = started_.find(running_.contains(child) ? child : exit_.session);
    if (!started_.empty()) {
      tellKeeper(
          {(owner != started_.end() ? owner : started_.begin())->second, child, microsecondsNow(), exit_.used, status});
    }
    if (const auto task = running_.extract(child)) {
      streams_.drain(task.mapped());
      send(TaskExit{task.mapped(), status});
    }
    if (running_.empty() || isFinishing_) {
      finish();
    }
  }

  // While the job is being stopped, its tasks keep the time that they were given.
  void onSrunGone() {
    streams_.pause(false);
    if (!isJobEnding_ || running_.empty()) {
      finish();
    }
  }

  void finish() {
    isFinishing_ = true;
    if (hasChildren()) {
      killChildren();
      sweeping_.set(kSweepInterval);
    } else if (srun_.isOpen()) {
      streams_.drain(std::nullopt);
      mpi_.reset();
      // srun closes the connection, since closing it here could lose what is still on its way.
      if (!std::exchange(hasSaidSo_, true)) {
        send(NodeDone());
      }
    } else {
      loop::stop();
    }
  }

  const File& briefing_;
  const Exit& exit_ = measureExits();
  StepBrief brief_;
  TaskSetup setup_;
  Seal seal_;
  bool isJobEnding_ = false;
  bool isFinishing_ = false;
  bool hasSaidSo_ = false;
  std::map<pid_t, uint32_t> started_;
  std::map<pid_t, uint32_t> running_;
  std::set<std::string> emptied_;
  TaskStreams streams_{setup_, [this](const StreamMessage& message) { send(message); }};
  std::unique_ptr<Mpi> mpi_;
  Connection srun_;
  Connection keeper_;
  loop::Timer sampling_{[this] { checkMemory(); }};
  loop::Timer sweeping_{[this] { finish(); }};
  loop::OnChild onChild_{[this](pid_t child, int status) { onChild(child, status); }};
};

}  // namespace

void runTasks() {
  // It stays open, so that no other descriptor gets the number that the tasks' MPI channel needs.
  const File briefing = File::adopt(3, "the step's briefing");
  ::fcntl(3, F_SETFD, FD_CLOEXEC);
  const Tasks tasks(briefing);
  loop::run();
}

}  // namespace berth::step

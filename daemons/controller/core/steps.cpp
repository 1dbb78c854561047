#include "daemons/controller/core/steps.hpp"

#include <algorithm>
#include <ranges>

#include "common/error.hpp"
#include "daemons/controller/core/accounting.hpp"
#include "daemons/controller/core/admission.hpp"
#include "daemons/controller/core/waiters.hpp"
#include "daemons/model/host_list.hpp"
#include "daemons/scheduler/placement/placer.hpp"

namespace berth::controller {
namespace {

constexpr size_t kStepLimit = 10'000;  // at once, in one job
constexpr size_t kNameLimit = 256;

// Steps share their job's memory, so they take only CPUs and generic resources from each other.
std::optional<std::vector<Share>> placeStep(Cluster& cluster, const Job& job, Shape shape, bool amongOthers) {
  const Run& run = *job.run;
  shape.memoryPerNode.reset();
  shape.memoryPerCpu = shape.memoryPerGpu = 0;
  shape.usesWholeCores = shape.usesWholeCores || job.request->shape.usesWholeCores;
  // Here a host's number is that of its share.
  const auto shareOn = [&](const std::string& node) {
    const auto found = std::ranges::lower_bound(run.shares, node, isNaturallyBefore, &Share::node);
    return static_cast<sched::HostId>((found != run.shares.end() && found->node == node ? found : run.shares.end()) -
                                      run.shares.begin());
  };
  std::vector<Resources> used(run.shares.size() + 1);
  for (const Step& step : run.steps) {
    for (const Share& share : step.shares) {
      if (amongOthers && !step.overlaps && !share.isReleased) {
        used[shareOn(share.node)].add(share.resources);
      }
    }
  }
  std::vector<sched::Offer> offers;
  for (sched::HostId i = 0; i < run.shares.size(); ++i) {
    const Resources& total = run.shares[i].resources;
    const Node* node = cluster.findNode(run.shares[i].node);
    if (node != nullptr && satisfies(node->config->features, shape.constraint)) {
      offers.push_back(
          {i, &node->hardware, &total, sched::Amount::of(sched::freePartOf(total, used[i]), total), &used[i].cpus});
    }
  }
  const sched::Placer placer(std::move(shape), sched::Spread::kStep, shareOn);
  sched::ListedSupply supply(std::move(offers));
  std::vector<Share> shares;
  for (const sched::Choice& choice : placer.choose(supply, true).value_or(sched::Choices())) {
    const Share& own = run.shares[choice.host];
    shares.push_back({own.node, choice.load.tasks,
                      placer.claim(choice, cluster.findNode(own.node)->hardware,
                                   sched::freePartOf(own.resources, used[choice.host]))});
  }
  return shares.empty() ? std::nullopt : std::optional(std::move(shares));
}

bool isFull(const Run& run) {
  uint64_t free = 0;
  for (const Share& share : run.shares) {
    free += share.resources.cpus.size();
  }
  for (const Step& step : run.steps) {
    for (const Share& share : step.shares) {
      free -= step.overlaps || share.isReleased ? 0 : share.resources.cpus.size();
    }
  }
  return free == 0;
}

}  // namespace

void requireRoom(Cluster& cluster, const Job& job, const Shape& shape) {
  const Run& run = *job.run;
  if (!run.login.empty()) {
    throw Error("the job's nodes have no agents; start programs on them with aprun");
  }
  requireKnownNodes(cluster, shape);
  if (shape.fewestNodes() > run.shares.size()) {
    throw Error("Only allocated {} nodes asked for {}", run.shares.size(), shape.fewestNodes());
  }
  const Megabytes memory =
      std::ranges::max(run.shares, {}, [](const Share& share) { return share.resources.memory; }).resources.memory;
  if (memory > 0 && shape.memoryPerNode.value_or(0) > memory) {
    throw Error("Memory required by task is not available");
  }
  if (!placeStep(cluster, job, shape, false)) {
    const bool isAboutCpus =
        !shape.asksForGres() && shape.requiredNodes.empty() && shape.excludedNodes.empty() && shape.constraint.empty();
    throw Error("{}", isAboutCpus ? "More processors requested than permitted"
                                  : "Requested node configuration is not available");
  }
}

std::optional<Step> startStep(Cluster& cluster, Job& job, const StartStep& call, const std::string& address) {
  Run& run = *job.run;
  for (const Step& step : run.steps) {
    if (step.rendezvous.key == call.rendezvous.key) {
      return step;
    }
  }
  std::optional<std::vector<Share>> shares = run.steps.size() < kStepLimit && (call.overlaps || !isFull(run))
                                                 ? placeStep(cluster, job, call.shape, !call.overlaps)
                                                 : std::nullopt;
  if (!shares) {
    return std::nullopt;
  }
  const Step& step = run.steps.emplace_back(Step{run.stepsStarted++,
                                                 *std::move(shares),
                                                 call.overlaps,
                                                 {address, call.rendezvous.port, call.rendezvous.key},
                                                 call.name.substr(0, kNameLimit),
                                                 std::max<uint64_t>(call.shape.cpusPerTask, 1),
                                                 call.sampling,
                                                 cluster.now.wall});
  cluster.unsaved.insert(job.id);
  for (uint32_t i = 0; i < step.shares.size(); ++i) {
    cluster.order(step.shares[i].node, job, launchOf(step, i));
  }
  return step;
}

LaunchStep launchOf(const Step& step, uint32_t node) {
  const Share& share = step.shares[node];
  return {step.id, node, share.resources, step.rendezvous, share.tasks, step.cpusPerTask, step.sampling};
}

// A node repeats a step's figures until it hears that they are stored. They count only as its share is released.
void noteSteps(Cluster& cluster, Job& job, size_t share, const Holding& holding) {
  const std::string& node = job.run->shares[share].node;
  std::map<uint32_t, const StepUse*> uses;
  for (const StepUse& use : holding.endedSteps) {
    uses[use.id] = &use;
  }
  if (!uses.empty() && holding.phase == Holding::Phase::kHeld) {
    cluster.order(node, job, ForgetSteps{std::ranges::to<std::vector>(std::views::keys(uses))});
  }
  bool isChanged = false;
  for (Step& step : job.run->steps) {
    const auto part = std::ranges::find(step.shares, node, &Share::node);
    const bool hasEnded =
        uses.contains(step.id) || (step.id < holding.stepsSeen && !std::ranges::binary_search(holding.steps, step.id));
    if (part != step.shares.end() && hasEnded && !std::exchange(part->isReleased, true)) {
      chargeStep(job, step, share, uses[step.id], cluster.now.wall);
      isChanged = true;
    }
  }
  if (!isChanged) {
    return;
  }
  std::erase_if(job.run->steps, [&](const Step& step) {
    const bool hasEnded = std::ranges::all_of(step.shares, &Share::isReleased);
    if (hasEnded) {
      archiveStep(cluster, job, step);
    }
    return hasEnded;
  });
  cluster.unsaved.insert(job.id);
  answerWaiters(cluster, job.id);
}

}  // namespace berth::controller

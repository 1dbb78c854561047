#include "daemons/controller/core/steps.hpp"

#include <algorithm>

#include "common/error.hpp"
#include "daemons/controller/core/admission.hpp"
#include "daemons/controller/core/waiters.hpp"
#include "daemons/scheduler/placement.hpp"

namespace berth::controller {
namespace {

constexpr size_t kStepLimit = 10'000;  // at once, in one job

// Steps share their job's memory, so they take only CPUs and generic resources from each other.
std::optional<std::vector<Share>> placeStep(Cluster& cluster, const Run& run, Shape shape, bool amongOthers) {
  shape.memoryPerNode.reset();
  shape.memoryPerCpu = shape.memoryPerGpu = 0;
  std::map<std::string_view, Resources> free;
  for (const Share& share : run.shares) {
    free[share.node] = share.resources;
  }
  for (const Step& step : run.steps) {
    for (const Share& share : step.shares) {
      if (amongOthers && !step.overlaps && !share.isReleased) {
        free[share.node].remove(share.resources);
      }
    }
  }
  std::vector<Offer> offers;
  for (const Share& share : run.shares) {
    const Node* node = cluster.findNode(share.node);
    if (node != nullptr && satisfies(cluster.config->nodes[cluster.indexOf(*node)].features, shape.constraint)) {
      offers.push_back({&share.node, &share.resources, &free[share.node]});
    }
  }
  return place(shape, offers, Spread::kStep);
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

void requireRoom(Cluster& cluster, const Run& run, const Shape& shape) {
  requireKnownNodes(cluster, shape);
  if (shape.fewestNodes() > run.shares.size()) {
    throw Error("Only allocated {} nodes asked for {}", run.shares.size(), shape.fewestNodes());
  }
  const Megabytes memory =
      std::ranges::max(run.shares, {}, [](const Share& share) { return share.resources.memory; }).resources.memory;
  if (memory > 0 && shape.memoryPerNode.value_or(0) > memory) {
    throw Error("Memory required by task is not available");
  }
  if (!placeStep(cluster, run, shape, false)) {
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
                                                 ? placeStep(cluster, run, call.shape, !call.overlaps)
                                                 : std::nullopt;
  if (!shares) {
    return std::nullopt;
  }
  const Step& step = run.steps.emplace_back(Step{
      run.stepsStarted++, *std::move(shares), call.overlaps, {address, call.rendezvous.port, call.rendezvous.key}});
  cluster.unsaved.insert(job.id);
  for (uint32_t i = 0; i < step.shares.size(); ++i) {
    cluster.order(step.shares[i].node, job, LaunchStep{step.id, i, step.shares[i].resources, step.rendezvous});
  }
  return step;
}

// This need not be saved, since the node says it again after a restart. But the next step is saved with it.
void noteSteps(Cluster& cluster, Job& job, const std::string& node, const Holding& holding) {
  bool isChanged = false;
  for (Step& step : job.run->steps) {
    const auto share = std::ranges::find(step.shares, node, &Share::node);
    if (share != step.shares.end() && step.id < holding.stepsSeen &&
        !std::ranges::binary_search(holding.steps, step.id)) {
      isChanged = !std::exchange(share->isReleased, true) || isChanged;
    }
  }
  if (isChanged) {
    std::erase_if(job.run->steps,
                  [](const Step& step) { return std::ranges::all_of(step.shares, &Share::isReleased); });
    answerWaiters(cluster, job.id);
  }
}

}  // namespace berth::controller

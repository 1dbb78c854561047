// How a rollout moves from phase to phase, and each member from stage to stage.
#include <algorithm>

#include "common/error.hpp"
#include "daemons/controller/core/nodes.hpp"
#include "daemons/controller/core/probe.hpp"
#include "daemons/controller/rollout/campaign.hpp"
#include "daemons/model/host_list.hpp"

namespace berth::controller {
namespace {

constexpr size_t kChecksAtOnce = 64;  // each fetches the patch
constexpr double kRenewInterval = 0.5;

bool isOpen(const Node& node) {
  return node.isConnected && !node.config->isInMachine() && node.record.closedBy == NodeRecord::Closer::kNobody;
}

}  // namespace

bool Campaign::hasProbeEnded() const {
  return std::ranges::any_of(probes_, [&](JobId id) {
    const Job* job = fleet_.cluster.findJob(id);
    return job == nullptr || !job->run;
  });
}

void Campaign::tend() {
  if (rollout_.phase == Phase::kReceiving && now() > deadline_) {
    fail(fmt::format("build {} never arrived whole", rollout_.task.build));
  }
  if (rollout_.phase == Phase::kChecking) {
    tendChecks();
  }
  if (rollout_.phase == Phase::kPatching) {
    tendWave();
  }
  if (rollout_.phase == Phase::kKeeping || rollout_.phase == Phase::kUndoing) {
    tendEnding();
  }
  answerWaiters();
}

bool Campaign::isTimeToNudge(Member& member, double interval) const {
  const bool isTime = now() >= member.nextNudge;
  member.nextNudge = isTime ? now() + interval : member.nextNudge;
  return isTime;
}

// A host that has gone before anything was done to it is no reason to stop.
void Campaign::summon(Member& member) {
  const bool isGone = fleet_.find(member.name) == nullptr;
  if (isOverdue(member) && isGone && (member.patcher.empty() || member.stage == Stage::kChecking)) {
    setStage(member, Stage::kLeftOut);
  } else if (isOverdue(member)) {
    const std::string slowness = isGone
                                     ? "it has gone out of reach; run this again, and it will catch up when it is back"
                                     : fmt::format("patchinstall took over {} s; raise --timeout", rollout_.timeout);
    blame(member, member.patcher.empty() ? "no berth-patcher has started there; see the agent's log" : slowness);
    setStage(member, member.stage == Stage::kChecking ? Stage::kChecked : member.stage);
  } else if (member.patcher.empty() && !isGone && isTimeToNudge(member, kSummonInterval)) {
    fleet_.send(fleet_.agentFor(member.name), Summon{member.name});
  }
}

void Campaign::tendChecks() {
  size_t checking = 0;
  for (auto& [name, member] : members_) {
    if (member.stage == Stage::kNew && checking < kChecksAtOnce) {
      setStage(member, Stage::kChecking);
    }
    if (member.stage == Stage::kChecking) {
      summon(member);
      ++checking;
    }
  }
  if (checking > 0) {
    return;
  }
  const auto any = [&](const auto& holds) {
    return std::ranges::any_of(members_, [&](const auto& entry) { return holds(entry.second); });
  };
  const PatchTask& task = rollout_.task;
  const auto hasIt = [&](const Member& member) {
    const Peer* peer = fleet_.find(member.name);
    return has(member.before, task) || (peer != nullptr && has(peer->build.running, task));
  };
  if (any([](const Member& member) { return !member.problem.empty(); })) {
    fail(fmt::format("build {} does not pass the checks on every host", task.build));
  } else if (!any([](const Member& member) { return member.stage == Stage::kChecked && !member.follows; })) {
    fail("no daemon's host may write to its tree; run an agent as root, or as the tree's owner");
  } else if (task.isRollback && !any(hasIt)) {
    fail(fmt::format("build {} is not installed anywhere; `pversions --cluster` lists those that are", task.build));
  } else {
    planWaves();
    rollout_.onlyChecks ? finish(Phase::kDone) : setPhase(Phase::kPatching);
  }
}

// The standbys, the active controller, the canary and the rest; for a rollback, the controllers come last. Those that
// cannot write their trees come after all that can.
void Campaign::planWaves() {
  enum Rank : uint8_t { kStandby, kActive, kCanary, kOther, kActiveLast, kStandbyLast };
  std::vector<Member*> order;
  order.reserve(members_.size());
  for (auto& [name, member] : members_) {
    order.push_back(&member);
  }
  std::ranges::sort(order, isNaturallyBefore, &Member::name);
  const auto canary = std::ranges::find_if(order, [&](const Member* member) {
    return rollout_.canary.empty() ? member->isInService && !member->follows && member->stage == Stage::kChecked
                                   : member->name == rollout_.canary;
  });
  const auto rankOf = [&, chosen = canary == order.end() ? nullptr : *canary](const Member* member) {
    const bool isRollback = rollout_.task.isRollback;
    Rank rank = member == chosen ? kCanary : kOther;
    if (member->name == fleet_.self) {
      rank = isRollback ? kActiveLast : kActive;
    } else if (member->name.starts_with(kControllerPrefix)) {
      rank = isRollback ? kStandbyLast : kStandby;
    }
    return std::pair(member->follows, rank);
  };
  std::ranges::stable_sort(order, {}, rankOf);
  uint32_t wave = 0;
  for (size_t i = 0, size = 0; i < order.size(); ++i, ++size) {
    if (i > 0 && (rankOf(order[i]) != rankOf(order[i - 1]) || size == rollout_.waveSize)) {
      ++wave;
      size = 0;
    }
    order[i]->wave = wave;
    save(*order[i]);
  }
}

void Campaign::tendWave() {
  for (std::optional<uint32_t> tended; rollout_.phase == Phase::kPatching;) {
    std::optional<uint32_t> wave;
    for (const auto& [name, member] : members_) {
      wave = member.stage < Stage::kHealthy ? std::min(wave.value_or(member.wave), member.wave) : wave;
    }
    if (!wave) {
      if (key_.empty()) {
        fleet_.archive.note(rollout_, fleet_.peers[fleet_.self].build.installed);
      }
      setPhase(Phase::kKeeping);
    }
    if (!wave || std::exchange(tended, wave) == wave) {
      return;
    }
    for (auto& [name, member] : members_) {
      if (member.wave == wave && rollout_.phase == Phase::kPatching) {
        advance(member);
      }
    }
  }
}

void Campaign::advance(Member& member) {
  if (member.stage == Stage::kChecked) {
    setStage(member, Stage::kApplying);
  }
  if (member.stage == Stage::kApplying) {
    summon(member);
  } else if (member.stage == Stage::kApplied) {
    awaitRestart(member);
  } else if (member.stage == Stage::kProbing) {
    if (const std::optional<std::string> problem = outcomeOfProbe(fleet_.cluster, member.probe)) {
      probes_.erase(member.probe);
      problem->empty() ? setStage(member, Stage::kTesting) : blame(member, *problem);
    } else if (isOverdue(member)) {
      blame(member, fmt::format("probe job {} has not ended in {} s", member.probe, rollout_.timeout));
    }
  } else if (member.stage == Stage::kTesting && isOverdue(member)) {
    blame(member, fmt::format("its health checks have not ended in {} s", rollout_.timeout));
  }
}

void Campaign::awaitRestart(Member& member) {
  const Peer* peer = fleet_.find(member.name);
  const Node* node = fleet_.cluster.findHost(member.name);
  const bool hasAnswered = peer != nullptr && peer->isFresh && (member.nextNudge > 0 || member.wasRestarted);
  if (hasAnswered && !peer->build.isStale && peer->build.running == member.expected &&
      (node == nullptr || node->isConnected)) {
    probe(member);
  } else if (isOverdue(member)) {
    blame(member, fmt::format("it has not answered with the expected build in {} s", rollout_.timeout));
  } else if (peer != nullptr && isTimeToNudge(member, kRenewInterval)) {
    fleet_.ask(member.name, true);
  }
}

// The active controller's probe runs on any node, once one is back. Whatever else cannot run a job has none.
void Campaign::probe(Member& member) {
  Cluster& cluster = fleet_.cluster;
  const Node* node = member.isInService ? cluster.findHost(member.name) : nullptr;
  if (member.name.starts_with(kControllerPrefix)) {
    const auto open = std::ranges::find_if(cluster.nodes, isOpen);
    node = open == cluster.nodes.end() ? nullptr : &*open;
    if (node == nullptr && std::ranges::any_of(members_, [](const auto& entry) { return entry.second.isInService; })) {
      if (isOverdue(member)) {
        blame(member, fmt::format("no node has come back to it in {} s", rollout_.timeout));
      }
      return;
    }
  }
  if (node != nullptr) {
    member.probe = startProbe(cluster, node->record.name, rollout_.prober);
    probes_.insert(member.probe);
  }
  setStage(member, node != nullptr ? Stage::kProbing : Stage::kTesting);
}

void Campaign::tendEnding() {
  const bool isUndoing = rollout_.phase == Phase::kUndoing;
  bool isOver = true;
  for (auto& [name, member] : members_) {
    if (member.stage == Stage::kApplying && member.patcher.empty()) {
      setStage(member, Stage::kChecked);
    }
    if (isUndoing && hasStartedFromTrial(member)) {
      setStage(member, Stage::kUndone);
    }
    const Peer* peer = fleet_.find(name);
    if (member.stage == Stage::kUndone && (!isUndoing || rollout_.task.isRollback ||
                                           (peer != nullptr && peer->isFresh && member.nextNudge > 0 &&
                                            !peer->build.isStale && peer->build.running == member.before))) {
      setStage(member, Stage::kRestored);
    }
    if (member.stage < Stage::kApplying || member.stage == Stage::kKept || member.stage > Stage::kUndone) {
      continue;
    }
    if (!isOverdue(member)) {
      isOver = false;
      if (member.stage == Stage::kUndone && peer != nullptr && isTimeToNudge(member, kRenewInterval)) {
        fleet_.ask(name, true);
      }
    } else if (member.problem.empty()) {
      blame(member, fmt::format("it has not confirmed in {} s", rollout_.timeout));
    }
  }
  if (isOver) {
    finish(isUndoing ? Phase::kFailed : Phase::kDone);
  }
}

void Campaign::finish(Phase phase) {
  Cluster& cluster = fleet_.cluster;
  for (const JobId id : std::exchange(probes_, {})) {
    cancelProbe(cluster, id);
  }
  if (key_.empty()) {
    fleet_.archive.dropPieces(rollout_.task);
  }
  for (Node* node : phase == Phase::kFailed ? cluster.nodesOf(key_) : std::vector<Node*>()) {
    closeNode(cluster, *node, NodeRecord::Closer::kFault,
              fmt::format("it cannot catch up on build {}: {}", rollout_.task.build, members_.at(key_).problem));
  }
  cluster.actions.events.push_back(fmt::format("the {} of build {} {}{}", rollout_.kind(), rollout_.task.build,
                                               phase == Phase::kDone ? "is done" : "has failed",
                                               key_.empty() ? "" : " on " + key_));
  setPhase(phase);
}

}  // namespace berth::controller

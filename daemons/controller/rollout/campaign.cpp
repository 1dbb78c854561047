// A rollout's records, and its dealings with the patchers. progress.cpp moves it on.
#include "daemons/controller/rollout/campaign.hpp"

#include <algorithm>

#include "common/error.hpp"
#include "daemons/controller/core/nodes.hpp"

namespace berth::controller {
namespace {

using Deed = Errand::Deed;

constexpr std::string_view kRolloutFacts = "rollout";
constexpr size_t kTextLimit = 4096;
constexpr size_t kPlanLimit = 32;

std::string memberFacts(const std::string& key) { return "rollout of " + key; }

}  // namespace

Peer* Fleet::find(const std::string& name) {
  const auto found = peers.find(name);
  return found == peers.end() ? nullptr : &found->second;
}

void Fleet::ask(const std::string& name, bool restarts) {
  if (Peer* peer = find(name)) {
    peer->isFresh = false;
    send(name, Renew{restarts});
  }
}

std::string Fleet::agentFor(const std::string& name) const {
  const auto daemon = peers.find(name);
  if (daemon == peers.end() || !name.starts_with(kControllerPrefix)) {
    return daemon == peers.end() ? "" : name;
  }
  const auto agent = std::ranges::find_if(peers, [&](const auto& entry) {
    return !entry.first.starts_with(kControllerPrefix) && entry.second.build.place == daemon->second.build.place;
  });
  return agent == peers.end() ? "" : agent->first;
}

Campaign::Campaign(Fleet& fleet, std::string key, Rollout rollout)
    : fleet_(fleet),
      key_(std::move(key)),
      rollout_(std::move(rollout)),
      deadline_(now() + static_cast<double>(rollout_.timeout)) {}

std::map<std::string, Campaign> Campaign::loadAll(Fleet& fleet) {
  std::map<std::string, Campaign> all;
  Records& records = fleet.cluster.records;
  for (const auto& [key, record] : records.loadFacts(kRolloutFacts)) {
    try {
      Campaign campaign(fleet, key, decode<Rollout>(record));
      for (const auto& [name, memberRecord] : records.loadFacts(memberFacts(key))) {
        const Member& member = campaign.members_[name] = {decode<Participant>(memberRecord), campaign.deadline_};
        if (member.stage == Stage::kProbing) {
          campaign.probes_.insert(member.probe);
        }
      }
      all.emplace(key, std::move(campaign));
    } catch (const Error&) {
      fleet.cluster.actions.warnings.emplace_back("the record of a rollout is damaged, so its trials will be undone");
    }
  }
  return all;
}

void Campaign::enlist(const std::string& name) {
  const Node* node = fleet_.cluster.findHost(name);
  Member& member = members_[name];
  member.name = name;
  member.isInService = node != nullptr && !node->isLogin && node->record.closedBy == NodeRecord::Closer::kNobody;
  member.before = fleet_.peers.at(name).build.installed;
  setStage(member, key_.empty() ? Stage::kNew : Stage::kChecked);
  if (members_.size() == 1) {
    setPhase(rollout_.phase);
  }
}

void Campaign::forget() const {
  fleet_.cluster.records.saveFact(kRolloutFacts, key_, "");
  for (const auto& [name, member] : members_) {
    fleet_.cluster.records.saveFact(memberFacts(key_), name, "");
  }
}

std::vector<Participant> Campaign::members() const {
  std::vector<Participant> all;
  all.reserve(members_.size());
  for (const auto& [name, member] : members_) {
    all.push_back(static_cast<const Participant&>(member));
  }
  return all;
}

bool Campaign::hasStartedFromTrial(const Member& member) const {
  const Peer* peer = fleet_.find(member.name);
  return (member.stage == Stage::kChecked || member.stage == Stage::kLeftOut) && !rollout_.task.isRollback &&
         peer != nullptr && has(peer->build.running, rollout_.task) && !has(member.before, rollout_.task);
}

// Until a node has proved itself, a job that started there might meet a broken program.
bool Campaign::holds(const std::string& name) const {
  const auto found = members_.find(name);
  const Stage stage = found == members_.end() ? Stage::kNew : found->second.stage;
  return rollout_.isActive() &&
         (name == key_ || (stage >= Stage::kApplying && stage < Stage::kHealthy) || stage == Stage::kUndone ||
          (found != members_.end() && hasStartedFromTrial(found->second)));
}

void Campaign::updateHold(const Member& member) {
  // A node that has caught up on one patch may owe another, so Rollouts lets it go.
  if (key_.empty() || holds(member.name)) {
    holdForPatching(fleet_.cluster, member.name, holds(member.name));
  }
}

Words Campaign::membersInNeedOfPatcher() const {
  Words names;
  for (const auto& [name, member] : members_) {
    if (member.patcher.empty() && (deedFor(member) == Deed::kCheck || deedFor(member) == Deed::kApply)) {
      names.push_back(name);
    }
  }
  return names;
}

void Campaign::save(const Member& member) {
  fleet_.cluster.records.saveFact(memberFacts(key_), member.name, encode<Participant>(member));
}

void Campaign::setStage(Member& member, Stage stage) {
  member.stage = stage;
  member.deadline = now() + static_cast<double>(rollout_.timeout);
  member.nextNudge = 0;
  save(member);
  updateHold(member);
}

void Campaign::setPhase(Phase phase) {
  rollout_.phase = phase;
  fleet_.cluster.records.saveFact(kRolloutFacts, key_, encode(rollout_));
  for (auto& [name, member] : members_) {
    member.deadline = now() + static_cast<double>(rollout_.timeout);
    if (member.stage > Stage::kChecked) {
      updateHold(member);
    }
  }
}

void Campaign::fail(const std::string& failure) {
  if (rollout_.isActive() && rollout_.phase < Phase::kKeeping) {
    rollout_.failure = failure;
    fleet_.cluster.actions.warnings.push_back(failure);
    setPhase(Phase::kUndoing);
  }
}

// What the patcher itself says is the better account.
void Campaign::blame(Member& member, const std::string& problem) {
  member.problem = problem.substr(0, kTextLimit);
  fleet_.cluster.actions.warnings.push_back(
      fmt::format("build {} on {}: {}", rollout_.task.build, member.name, member.problem));
  save(member);
  if (rollout_.phase == Phase::kPatching) {
    fail(fmt::format("the {} of build {} failed on {}", rollout_.kind(), rollout_.task.build, member.name));
  }
}

void Campaign::onPiece(const PatchPiece& piece) {
  if (rollout_.phase == Phase::kReceiving && piece.number < rollout_.task.pieces) {
    fleet_.archive.savePiece(piece);
    deadline_ = now() + static_cast<double>(rollout_.timeout);
    if (piece.number + 1 == rollout_.task.pieces) {
      setPhase(Phase::kChecking);
    }
  }
}

bool Campaign::onReport(ClientId client, const Patching& report) {
  const auto found = members_.find(report.member);
  if (found == members_.end() || !rollout_.isActive()) {
    return false;
  }
  Member& member = found->second;
  const Deed deed = deedFor(member);
  if (member.patcher.empty() && report.reached == Stage::kNew && (deed == Deed::kCheck || deed == Deed::kApply)) {
    member.patcher = report.token;
    save(member);
  }
  if (member.patcher != report.token) {
    return false;
  }
  if (!report.problem.empty() && report.problem != member.problem) {
    blame(member, report.problem);
  }
  const auto isStep = [&](Stage from, Stage to) { return member.stage == from && report.reached == to; };
  if (isStep(Stage::kChecking, Stage::kChecked)) {
    const std::string plan = report.plan.substr(0, kTextLimit);
    member.plan = static_cast<uint32_t>(std::ranges::find(rollout_.plans, plan) - rollout_.plans.begin());
    if (member.plan == rollout_.plans.size() && member.plan < kPlanLimit) {
      rollout_.plans.push_back(plan);
      fleet_.cluster.records.saveFact(kRolloutFacts, key_, encode(rollout_));
    }
    member.follows = report.follows;
    member.before = report.installed;
    member.patcher.clear();
    setStage(member, Stage::kChecked);
  } else if (isStep(Stage::kApplying, Stage::kApplied)) {
    member.expected = report.installed;
    setStage(member, Stage::kApplied);
  } else if (isStep(Stage::kTesting, Stage::kHealthy) || isStep(Stage::kHealthy, Stage::kKept)) {
    setStage(member, report.reached);
  } else if (report.reached == Stage::kUndone && member.stage >= Stage::kApplying && member.stage < Stage::kKept) {
    setStage(member, Stage::kUndone);
  }
  member.waiter.emplace(client, now() + (report.patience / 1000.0));
  return true;
}

void Campaign::onBuild(const std::string& name, const Build& build) {
  if (!includes(name) && build.isOnTrial && has(build.running, rollout_.task)) {
    enlist(name);
    Member& latecomer = members_.at(name);
    std::erase(latecomer.before, rollout_.task.build);
    setStage(latecomer, Stage::kLeftOut);
  }
  const auto found = members_.find(name);
  if (found == members_.end() || rollout_.phase != Phase::kPatching) {
    return;
  }
  Member& member = found->second;
  if (member.stage == Stage::kApplied && !build.problem.empty()) {
    blame(member, build.problem);
  } else if (member.stage == Stage::kApplied && build.isStale && !std::exchange(member.wasRestarted, true)) {
    save(member);
  } else if (member.stage > Stage::kApplied && member.stage <= Stage::kHealthy && build.running != member.expected) {
    blame(member, "it has gone back to another build; its host may have been restarted");
  }
}

Deed Campaign::deedFor(const Member& member) const {
  if (rollout_.phase == Phase::kUndoing) {
    return member.stage >= Stage::kApplying && member.stage <= Stage::kHealthy ? Deed::kUndo : Deed::kLeave;
  }
  switch (rollout_.isActive() ? member.stage : Stage::kNew) {
    case Stage::kChecking:
      return Deed::kCheck;
    case Stage::kApplying:
      return Deed::kApply;
    case Stage::kApplied:
    case Stage::kProbing:
      return Deed::kWait;
    case Stage::kTesting:
      return Deed::kTest;
    case Stage::kHealthy:
      return rollout_.phase == Phase::kKeeping ? Deed::kKeep : Deed::kWait;
    default:
      return Deed::kLeave;
  }
}

void Campaign::answerWaiters() {
  for (auto& [name, member] : members_) {
    const Deed deed = deedFor(member);
    if (member.waiter && (deed != Deed::kWait || now() >= member.waiter->second)) {
      const Peer* peer = fleet_.find(name);
      fleet_.cluster.actions.replies.emplace_back(
          member.waiter->first,
          Errand{deed, rollout_.task, rollout_.timeout, peer != nullptr ? peer->build.process : 0, member.isInService,
                 deed == Deed::kTest ? settingsForNodes(fleet_.cluster.settings()) : Words()});
      member.waiter.reset();
    }
  }
}

}  // namespace berth::controller

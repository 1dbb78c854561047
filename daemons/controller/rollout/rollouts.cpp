#include "daemons/controller/rollout/rollouts.hpp"

#include <algorithm>

#include "common/error.hpp"
#include "common/text.hpp"
#include "daemons/controller/core/nodes.hpp"

namespace berth::controller {
namespace {

using Phase = Rollout::Phase;

constexpr double kTick = 0.1;
constexpr double kIdleWait = 3600;
constexpr const char* kWholeCluster = "";
constexpr uint32_t kNobody = 65534;

void requireSound(const Rollout& rollout) {
  const PatchTask& task = rollout.task;
  requirePlainName(task.id);
  if (!isNumber(task.build) || task.build.size() > 20 || rollout.waveSize == 0 || rollout.timeout == 0 ||
      task.pieces > kClusterPatchLimit / kPatchPieceSize || task.isRollback != (task.pieces == 0)) {
    throw Error("the request for a rollout is not valid");
  }
}

void requireAdmin(const Cluster& cluster, const Caller& caller) {
  if (roleOf(cluster, caller) != Role::kAdmin) {
    throw Error("Access/permission denied: only an admin may patch the cluster");
  }
}

}  // namespace

Rollouts::Rollouts(Cluster& cluster, Setup setup)
    : setup_(std::move(setup)), fleet_{cluster, setup_.self, setup_.send}, campaigns_(Campaign::loadAll(fleet_)) {}

Campaign* Rollouts::find(const std::string& key) {
  const auto found = campaigns_.find(key);
  return found == campaigns_.end() ? nullptr : &found->second;
}

Campaign* Rollouts::findActive(const std::string& key) {
  Campaign* campaign = find(key);
  return campaign != nullptr && campaign->rollout().isActive() ? campaign : nullptr;
}

// An agent says this before it registers, so a node that is behind starts no job.
void Rollouts::onBuild(const std::string& name, const Build& build) {
  const auto [entry, isNew] = fleet_.peers.try_emplace(name);
  entry->second.build = build;
  entry->second.isFresh = true;
  for (const std::string& key : {std::string(kWholeCluster), name}) {
    if (Campaign* campaign = findActive(key)) {
      campaign->onBuild(name, build);
      isStirred_ = true;
    }
  }
  if (isNew) {
    catchUp(name);
    // It started from a patch that has been taken back since.
    if (build.isStale && build.running.size() > build.installed.size()) {
      fleet_.ask(name, true);
    }
  }
}

void Rollouts::onLost(const std::string& name) { fleet_.peers.erase(name); }

// Also decides whether the node may start jobs.
void Rollouts::catchUp(const std::string& name) {
  const Campaign* whole = findActive(kWholeCluster);
  Peer* peer = fleet_.find(name);
  if (peer != nullptr && name != fleet_.self && findActive(name) == nullptr &&
      (whole == nullptr || !whole->includes(name)) && !fleet_.agentFor(name).empty()) {
    // One that has failed stays on record, and keeps the host from trying for ever.
    for (Rollout owed : fleet_.archive.owedBy(peer->build, fleet_.peers[fleet_.self].build)) {
      if (find(name) == nullptr && (whole == nullptr || whole->rollout().task.build != owed.task.build) &&
          peer->tried.insert(owed.task.id).second) {
        fleet_.cluster.actions.events.push_back(fmt::format("{} catches up on build {}", name, owed.task.build));
        owed.phase = Phase::kPatching;
        campaigns_.try_emplace(name, fleet_, name, owed).first->second.enlist(name);
        isStirred_ = true;
      }
    }
  }
  holdForPatching(fleet_.cluster, name, findActive(name) != nullptr || (whole != nullptr && whole->holds(name)));
}

// An admin who resumes a node that could not catch up has it try again, before it takes a job.
void Rollouts::retryResumed() {
  Words resumed;
  for (const auto& [key, campaign] : campaigns_) {
    const Node* node = campaign.rollout().isActive() ? nullptr : fleet_.cluster.findHost(key);
    if (node != nullptr && node->record.closedBy == NodeRecord::Closer::kNobody) {
      resumed.push_back(key);
    }
  }
  for (const std::string& name : resumed) {
    campaigns_.extract(name).mapped().forget();
    if (Peer* peer = fleet_.find(name)) {
      peer->tried.clear();
    }
    catchUp(name);
  }
}

void Rollouts::tend() {
  retryResumed();
  const double now = fleet_.cluster.now.steady;
  const auto hasNews = [&](const auto& entry) {
    return entry.second.rollout().isActive() && (now >= nextTick_ || entry.second.hasProbeEnded());
  };
  if (!std::exchange(isStirred_, false) && std::ranges::none_of(campaigns_, hasNews)) {
    return;
  }
  nextTick_ = now + kTick;
  Words ended;
  for (auto& [key, campaign] : campaigns_) {
    if (campaign.rollout().isActive()) {
      campaign.tend();
      if (!campaign.rollout().isActive()) {
        ended.push_back(key);
      }
    }
  }
  for (const std::string& key : ended) {
    const Campaign& campaign = campaigns_.at(key);
    if (key.empty()) {
      for (const auto& [name, peer] : fleet_.peers) {
        catchUp(name);
      }
      continue;
    }
    if (campaign.rollout().phase == Phase::kDone) {
      if (Peer* peer = fleet_.find(key)) {
        peer->tried.insert(campaign.rollout().task.id);
      }
      campaign.forget();
      campaigns_.erase(key);
    }
    catchUp(key);
  }
}

double Rollouts::secondsToWait() const {
  const bool isActive =
      std::ranges::any_of(campaigns_, [](const auto& entry) { return entry.second.rollout().isActive(); });
  const double wait = isActive ? kTick : kIdleWait;
  return isStirred_ ? 0 : wait;
}

// Returns whether the caller has joined one that is under way. Otherwise the way is clear for a new one.
bool Rollouts::joinOrClear(const Caller& caller, const Rollout& wanted) {
  Campaign* active = findActive(kWholeCluster);
  if (active == nullptr) {
    return false;
  }
  const Rollout& present = active->rollout();
  if (present.task.id == wanted.task.id) {
    return true;
  }
  if (present.onlyChecks || present.phase == Phase::kReceiving) {
    fleet_.archive.dropPieces(present.task);
    return false;
  }
  const bool stops = wanted.task.isRollback && !present.task.isRollback && present.phase != Phase::kKeeping;
  if (present.task.build != wanted.task.build || (present.task.isRollback != wanted.task.isRollback && !stops)) {
    throw Error("the {} of build {} is under way; wait for its end", present.kind(), present.task.build);
  }
  if (stops && !wanted.onlyChecks) {
    active->fail(fmt::format("{} has stopped the install of build {}", caller.user.name, present.task.build));
  }
  return true;
}

void Rollouts::begin(const Caller& caller, const BeginRollout& call) {
  Cluster& cluster = fleet_.cluster;
  const Rollout& wanted = call.rollout;
  requireSound(wanted);
  authorize(cluster, caller, Role::kAdmin,
            fmt::format("begin the {} of build {} on the cluster", wanted.kind(), wanted.task.build));
  for (const auto& [name, peer] : fleet_.peers) {
    if (peer.build.place.empty()) {
      throw Error("{} runs from a build folder, and not from an install; use packages, or `cmake --install`", name);
    }
    if (fleet_.agentFor(name).empty() && peer.build.place != call.place) {
      throw Error(
          "only an agent or this command can change the tree of {}; start an agent on its host, or run this there",
          name);
    }
  }
  if (!wanted.canary.empty() && (cluster.findHost(wanted.canary) == nullptr || fleet_.find(wanted.canary) == nullptr)) {
    throw Error("{:.80} is not a node that is up; name another --canary", printable(wanted.canary));
  }
  if (const Campaign* last = find(kWholeCluster);
      (last != nullptr && last->rollout().task.id == wanted.task.id) || joinOrClear(caller, wanted)) {
    return;
  }
  // Hosts that have failed to catch up get another chance.
  std::erase_if(campaigns_, [&](auto& entry) {
    const bool goes = entry.first.empty() || (!entry.second.rollout().isActive() && !wanted.onlyChecks);
    if (goes) {
      entry.second.forget();
    }
    return goes;
  });
  Rollout rollout{wanted.task, wanted.onlyChecks, wanted.waveSize, wanted.canary, wanted.timeout};
  // Agents refuse system users' jobs, unless they are told otherwise.
  rollout.prober = caller.user.uid >= cluster.settings().firstUserId || cluster.settings().allowsSystemUsers
                       ? caller.user
                       : User{kNobody, kNobody, "nobody", "nobody"};
  rollout.phase = wanted.task.isRollback ? Phase::kChecking : Phase::kReceiving;
  if (wanted.task.withSettings && !setup_.settingsRemark.empty()) {
    rollout.remarks.push_back(setup_.settingsRemark);
  }
  Campaign& campaign = campaigns_.try_emplace(kWholeCluster, fleet_, kWholeCluster, rollout).first->second;
  for (const auto& [name, peer] : fleet_.peers) {
    if (findActive(name) == nullptr) {
      campaign.enlist(name);
    }
  }
}

void Rollouts::onPatcher(ClientId client, const Patching& report) {
  for (const std::string& key : {report.member, std::string(kWholeCluster)}) {
    if (Campaign* campaign = findActive(key); campaign != nullptr && campaign->onReport(client, report)) {
      return;
    }
  }
  fleet_.cluster.actions.replies.emplace_back(client, Errand());
}

std::string Rollouts::activityOf(const std::string& name) {
  if (const Campaign* own = find(name)) {
    return fmt::format("{} up on build {}", own->rollout().isActive() ? "catching" : "failed to catch",
                       own->rollout().task.build);
  }
  const Campaign* whole = findActive(kWholeCluster);
  return whole == nullptr || whole->rollout().onlyChecks || !whole->includes(name)
             ? ""
             : fmt::format("in the {} of build {}", whole->rollout().task.isRollback ? "rollback" : "rollout",
                           whole->rollout().task.build);
}

RolloutView Rollouts::describe(const DescribeRollout& call) {
  RolloutView view;
  const Campaign* whole = find(kWholeCluster);
  if (call.withDaemons) {
    for (const auto& [name, peer] : fleet_.peers) {
      view.daemons.insert(name == fleet_.self ? view.daemons.begin() : view.daemons.end(),
                          {name, peer.build, peer.isFresh, activityOf(name)});
    }
  } else if (whole != nullptr) {
    view.rollout = whole->rollout();
    view.members = whole->members();
    view.unserved = whole->membersInNeedOfPatcher();
    std::erase_if(view.unserved, [&](const std::string& name) {
      const Peer* peer = fleet_.find(name);
      return peer == nullptr || peer->build.place != call.place || !fleet_.agentFor(name).empty();
    });
  }
  view.absent = setup_.enrolledHosts();
  std::erase_if(view.absent, [&](const std::string& name) {
    return call.withDaemons || whole == nullptr ? fleet_.peers.contains(name) : whole->includes(name);
  });
  return view;
}

bool Rollouts::onCall(ClientId client, const Caller& caller, const Call::Body& call) {
  Cluster& cluster = fleet_.cluster;
  const auto answer = [&](Reply reply) { cluster.actions.replies.emplace_back(client, std::move(reply)); };
  if (const auto* beginning = std::get_if<BeginRollout>(&call)) {
    begin(caller, *beginning);
    answer(describe({beginning->place}));
  } else if (const auto* piece = std::get_if<PatchPiece>(&call)) {
    requireAdmin(cluster, caller);
    if (Campaign* whole = findActive(kWholeCluster);
        !piece->bytes.empty() && whole != nullptr && whole->rollout().task.id == piece->id) {
      whole->onPiece(*piece);
    }
    answer(Done{piece->bytes.empty() ? fleet_.archive.loadPiece(piece->id, piece->number) : ""});
  } else if (const auto* report = std::get_if<Patching>(&call)) {
    requireAdmin(cluster, caller);
    onPatcher(client, *report);
  } else if (const auto* query = std::get_if<DescribeRollout>(&call)) {
    // Users may not keep every agent busy.
    if (query->asksDaemons && (roleOf(cluster, caller) == Role::kAdmin || cluster.now.steady > lastAsked_ + 1)) {
      lastAsked_ = cluster.now.steady;
      for (const auto& [name, peer] : fleet_.peers) {
        fleet_.ask(name, false);
      }
    }
    answer(describe(*query));
    return true;
  } else {
    return false;
  }
  isStirred_ = true;
  return true;
}

}  // namespace berth::controller

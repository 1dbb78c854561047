#include "daemons/controller/core/parties.hpp"

#include <algorithm>

#include "common/error.hpp"
#include "common/text.hpp"

namespace berth::controller {
namespace {

using Action = ChangeParties::Action;

constexpr std::string_view kPartyFacts = "party";
constexpr std::string_view kUsageFacts = "usage";

void install(Cluster& cluster, Parties parties) {
  cluster.accountsWithUsers.clear();
  for (const auto& [key, written] : parties.entries()) {
    for (const char* option : {"Account", "DefaultAccount"}) {
      if (const auto found = written.find(option); found != written.end()) {
        std::ranges::copy(split(found->second, ','),
                          std::inserter(cluster.accountsWithUsers, cluster.accountsWithUsers.end()));
      }
    }
  }
  cluster.scheduler->setParties(std::move(parties));
}

// Only what differs from berth.conf is kept, so that the rest follows that file.
void saveParty(Cluster& cluster, const Parties& parties, const Parties::Key& key) {
  const auto& configured = cluster.config->parties.entries();
  const auto present = parties.entries().find(key);
  const auto original = configured.find(key);
  Written changed = present == parties.entries().end() ? Written() : present->second;
  std::erase_if(changed, [&](const auto& setting) {
    return original != configured.end() && std::ranges::count(original->second, setting) > 0;
  });
  const bool isKept = present != parties.entries().end() && (original == configured.end() || !changed.empty());
  cluster.records.saveFact(kPartyFacts, fmt::format("{} {}", nameOf(key.first), key.second),
                           isKept ? encode(PartyEntry{key.first, key.second, wordsOf(changed)}) : "");
}

void change(const Cluster& cluster, Parties& parties, Action action, const PartyEntry& entry) {
  const std::string what = fmt::format("{} {:.80}", nameOf(entry.kind), printable(entry.name));
  const bool exists = parties.has(entry.kind, entry.name);
  // Users and groups are the system's, so they need not be added first.
  if (!exists && action != Action::kAdd && entry.name != kDefaultParty &&
      (action == Action::kDelete || entry.kind > PartyKind::kGroup)) {
    throw Error("there is no {}; `sacctmgr add` makes one", what);
  }
  if (action != Action::kDelete) {
    parties.set(entry);
    return;
  }
  if (cluster.config->parties.has(entry.kind, entry.name)) {
    throw Error("{} is built in or in berth.conf, so sacctmgr cannot delete it", what);
  }
  if (entry.kind > PartyKind::kGroup && cluster.scheduler->hasJobs(entry.kind, entry.name)) {
    throw Error("{} has jobs; cancel them, or wait for them to end", what);
  }
  parties.remove(entry.kind, entry.name);
}

void chooseAccount(const Cluster& cluster, const Caller& caller, Request& request) {
  const Party& user = cluster.scheduler->party(PartyKind::kUser, request.user.name);
  Words accounts = user.accounts;
  if (!user.defaultAccount.empty()) {
    std::erase(accounts, user.defaultAccount);
    accounts.insert(accounts.begin(), user.defaultAccount);
  }
  request.account = request.account.empty() && !accounts.empty() ? accounts[0] : request.account;
  const bool isOpen = !cluster.accountsWithUsers.contains(request.account) &&
                      (!cluster.settings().needsAccounts || roleOf(cluster, caller) == Role::kAdmin);
  if (accounts.empty() ? !isOpen : !std::ranges::contains(accounts, request.account)) {
    throw Error(
        "Invalid account or account/partition combination specified: {} has {}; an operator can run `sacctmgr add user "
        "{} account=NAME`",
        request.user.name, accounts.empty() ? "no account" : "only " + join(accounts, ", "), request.user.name);
  }
}

void chooseQos(const Cluster& cluster, const Caller& caller, Request& request) {
  const sched::Scheduler& scheduler = *cluster.scheduler;
  Words allowed;
  Words defaults;
  for (const Party* party :
       {&scheduler.party(PartyKind::kUser, request.user.name), &scheduler.party(PartyKind::kAccount, request.account),
        &scheduler.party(PartyKind::kGroup, request.user.group)}) {
    allowed.insert(allowed.end(), party->allowedQos.begin(), party->allowedQos.end());
    defaults.insert(defaults.end(), party->defaultQos.empty() ? 0 : 1, party->defaultQos);
  }
  const bool mayHaveAny = allowed.empty() && roleOf(cluster, caller) >= Role::kOperator;
  if (allowed.empty() || std::ranges::contains(allowed, kNormalQos)) {
    defaults.emplace_back(kNormalQos);
  }
  allowed.insert(allowed.begin(), defaults.begin(), defaults.end());
  const std::string name = request.qos.empty() ? allowed[0] : request.qos;
  if (name == kDefaultParty || !scheduler.parties().has(PartyKind::kQos, name)) {
    throw Error("Invalid qos specification: there is no QOS {:.80}; `sacctmgr list qos` lists them", printable(name));
  }
  if (!mayHaveAny && !std::ranges::contains(allowed, name)) {
    const std::set<std::string> names(allowed.begin(), allowed.end());
    throw Error(
        "Invalid qos specification: {0} may have only {1}; an operator can run `sacctmgr modify user {0} set QOS+={2}`",
        request.user.name, join({names.begin(), names.end()}, ", "), name);
  }
  request.qos = name == kNormalQos ? "" : name;
}

}  // namespace

void loadParties(Cluster& cluster) {
  Parties parties = cluster.config->parties;
  for (const auto& [name, record] : cluster.records.loadFacts(kPartyFacts)) {
    try {
      parties.set(decode<PartyEntry>(record));
    } catch (const Error& error) {
      cluster.actions.warnings.push_back(fmt::format("what sacctmgr set for {} is left out: {}", name, error.what()));
    }
  }
  install(cluster, std::move(parties));
  for (const auto& [name, record] : cluster.records.loadFacts(kUsageFacts)) {
    try {
      if (!cluster.scheduler->restoreUsage(decode<UsageRecord>(record))) {
        cluster.expiredUsage.push_back(name);
      }
    } catch (const Error&) {
      cluster.actions.warnings.push_back(fmt::format("the fair-share usage of {} is damaged, and is left out", name));
    }
  }
}

void saveUsage(Cluster& cluster) {
  for (const std::string& name : std::exchange(cluster.expiredUsage, {})) {
    cluster.records.saveFact(kUsageFacts, name, "");
  }
  for (const UsageRecord& record : cluster.scheduler->takeUnsavedUsage()) {
    cluster.records.saveFact(kUsageFacts, join(record.names, "\t"), encode(record));
  }
}

Done changeParties(Cluster& cluster, const Caller& caller, const ChangeParties& call) {
  constexpr std::array kDeeds = {"add", "modify", "delete"};
  if (call.action > Action::kDelete) {
    throw Error("the controller does not know this action; upgrade it");
  }
  Parties parties = cluster.scheduler->parties();
  for (const PartyEntry& entry : call.entries) {
    authorize(cluster, caller, Role::kOperator,
              printable(fmt::format("{} {} {:.80} {:.400}", kDeeds.at(static_cast<size_t>(call.action)),
                                    nameOf(entry.kind), entry.name, join(entry.settings, " "))));
    change(cluster, parties, call.action, entry);
  }
  for (const PartyEntry& entry : call.entries) {
    parties.check(entry.kind, entry.name);
    if (const std::optional<Parties::Key> user =
            call.action == Action::kDelete ? parties.whoNames(entry.kind, entry.name) : std::nullopt) {
      throw Error("{} {} still names {} {}; change that first", nameOf(user->first), user->second, nameOf(entry.kind),
                  entry.name);
    }
  }
  for (const PartyEntry& entry : call.entries) {
    saveParty(cluster, parties, {entry.kind, entry.name});
  }
  install(cluster, std::move(parties));
  return {};
}

void entitle(const Cluster& cluster, const Caller& caller, Request& request) {
  chooseAccount(cluster, caller, request);
  chooseQos(cluster, caller, request);
}

std::pair<Seconds, std::string> longestFor(const Cluster& cluster, const Request& request) {
  std::pair<Seconds, std::string> lowest;
  const std::array names = {request.user.name, request.user.group, request.account, request.qosName()};
  for (size_t i = 0; i < names.size(); ++i) {
    const auto kind = static_cast<PartyKind>(i);
    const Seconds limit = cluster.scheduler->party(kind, names.at(i)).maxWall;
    if (limit != kUnlimited && (lowest.first == kUnlimited || limit < lowest.first)) {
      lowest = {limit, fmt::format("MaxWall of {} {}", nameOf(kind), names.at(i))};
    }
  }
  return lowest;
}

}  // namespace berth::controller

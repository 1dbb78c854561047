#include "daemons/model/party.hpp"

#include <algorithm>

#include "common/error.hpp"
#include "common/text.hpp"
#include "daemons/model/config_options.hpp"

namespace berth {
namespace {

constexpr size_t kNameLimit = 255;
constexpr size_t kValueLimit = 4096;
constexpr std::array<std::string_view, 5> kPreemptModes = {"", "OFF", "CANCEL", "REQUEUE", "SUSPEND"};

using Pairs = std::vector<std::pair<std::string, std::string>>;

bool appliesTo(Scope scope, PartyKind kind) {
  return scope == Scope::kAnyParty || (scope == Scope::kUsers && kind == PartyKind::kUser) ||
         scope == (kind == PartyKind::kQos ? Scope::kQos : Scope::kNotQos);
}

// Slurm's GrpTRES=cpu=8,gres/gpu=2 stands for GrpCPUs=8 GrpGPUs=2, and so on.
Pairs withoutTres(const std::string& key, const std::string& value) {
  const std::map<std::string, std::string> patterns = {{"grptres", "Grp%"},
                                                       {"maxtres", "Max%PerJob"},
                                                       {"maxtresperjob", "Max%PerJob"},
                                                       {"maxtresperuser", "Max%PerUser"},
                                                       {"maxtrespu", "Max%PerUser"}};
  const auto pattern = patterns.find(toLower(key));
  if (pattern == patterns.end()) {
    return {{key, value}};
  }
  Pairs pairs;
  for (const std::string& item : splitFields(toLower(value), ',')) {
    const Words parts = splitFields(item, '=');
    if (parts.size() != 2 || (parts[0] != "cpu" && parts[0] != "gres/gpu")) {
      throw Error("{}: Berth limits cpu=N and gres/gpu=N, and not '{:.80}'", key, printable(item));
    }
    pairs.emplace_back(replaceAll(pattern->second, "%", parts[0] == "cpu" ? "CPUs" : "GPUs"), parts[1]);
  }
  return pairs;
}

std::string changedList(const std::string& present, bool adds, const std::string& items) {
  Words list = split(present, ',');
  for (const std::string& item : split(items, ',')) {
    if (!adds) {
      std::erase(list, item);
    } else if (std::ranges::count(list, item) == 0) {
      list.push_back(item);
    }
  }
  return join(list, ",");
}

void write(Written& written, PartyKind kind, const std::string& setting) {
  auto assignment = Assignment::of(setting);
  if (!assignment.hasEquals || assignment.key.empty() || setting.size() > kValueLimit) {
    throw Error("'{:.80}' is not Key=Value, or is over {} bytes", printable(setting), kValueLimit);
  }
  const char change = assignment.takeChange();
  const bool isChange = change != 0;
  for (const auto& [key, value] : withoutTres(assignment.key, assignment.value)) {
    const Option<Party>* option = findOption<Party>(key);
    if (option == nullptr || !appliesTo(option->scope, kind)) {
      throw Error("no {} has the setting {:.80}; `berth-controller --options` lists them", nameOf(kind),
                  printable(key));
    }
    std::string& entry =
        written.try_emplace(std::string(option->name), option->name == "QOS" ? kNormalQos : "").first->second;
    entry = isChange ? changedList(entry, change == '+', value) : value;
    Party trial;
    assignOption(trial, key, entry);
  }
}

uint64_t sharesIn(const Written& written) {
  const auto found = written.find("Fairshare");
  return found == written.end() ? 0 : parseCount(found->second);
}

}  // namespace

PreemptMode parsePreemptMode(std::string_view text) {
  const std::string word = replaceAll(replaceAll(toUpper(text), "SUSPEND,GANG", "SUSPEND"), "GANG,SUSPEND", "SUSPEND");
  const auto* found = std::ranges::find(kPreemptModes, word == "CLUSTER" ? "" : word);
  if (found == kPreemptModes.end()) {
    throw Error("Berth takes OFF, CANCEL, REQUEUE or SUSPEND, not '{:.80}'", printable(text));
  }
  return static_cast<PreemptMode>(found - kPreemptModes.begin());
}

std::string_view nameOf(PreemptMode mode) {
  return kPreemptModes.at(std::min(static_cast<size_t>(mode), kPreemptModes.size() - 1));
}

Parties::Parties() { entries_[{PartyKind::kQos, std::string(kNormalQos)}]; }

void Parties::remove(PartyKind kind, const std::string& name) {
  if (const auto entry = entries_.extract({kind, name})) {
    shares_.at(static_cast<size_t>(kind)) -= sharesIn(entry.mapped());
  }
}

std::optional<Parties::Key> Parties::whoNames(PartyKind kind, const std::string& name) const {
  const Words options =
      kind == PartyKind::kQos ? Words{"QOS", "DefaultQOS", "Preempt"} : Words{"Account", "DefaultAccount"};
  for (const auto& [key, written] : entries_) {
    for (const std::string& option : options) {
      const auto found = written.find(option);
      if (kind > PartyKind::kGroup && found != written.end() &&
          std::ranges::count(split(found->second, ','), name) > 0) {
        return key;
      }
    }
  }
  return std::nullopt;
}

void Parties::set(const PartyEntry& entry) {
  const std::string& name = entry.name;
  if (name.empty() || name.size() > kNameLimit || printable(name) != name ||
      name.find_first_of(" ,=") != std::string::npos) {
    throw Error("'{:.80}' is not the name of a {}", printable(name), nameOf(entry.kind));
  }
  const Key key(entry.kind, name);
  const auto found = entries_.find(key);
  Written written = found == entries_.end() ? Written() : found->second;
  const uint64_t sharesBefore = sharesIn(written);
  for (const std::string& setting : entry.settings) {
    write(written, entry.kind, setting);
  }
  if (key.second == kDefaultParty && sharesIn(written) > 0) {
    throw Error("DEFAULT cannot have a Fairshare, since nobody knows how many it stands for; give it an FSTarget");
  }
  shares_.at(static_cast<size_t>(entry.kind)) += sharesIn(written) - sharesBefore;
  entries_[key] = std::move(written);
}

void Parties::check(PartyKind kind, const std::string& name) const {
  const Party party = resolve(kind, name);
  const auto require = [&](PartyKind wanted, Words names, const std::string& another) {
    names.push_back(another);
    for (const std::string& other : names) {
      if (!other.empty() && !has(wanted, other)) {
        throw Error("{} {} names the {} {}, which is not defined", nameOf(kind), name, nameOf(wanted),
                    printable(other));
      }
    }
  };
  require(PartyKind::kQos, party.allowedQos, party.defaultQos);
  require(PartyKind::kQos, party.preempts, "");
  require(PartyKind::kAccount, party.accounts, party.defaultAccount);
  if (!party.preempts.empty() && (name == kDefaultParty || below(name).contains(name))) {
    throw Error("by way of Preempt, QOS {} would preempt itself", name);
  }
}

std::set<std::string> Parties::below(const std::string& qos) const {
  std::set<std::string> found;
  for (Words open = {qos}; !open.empty();) {
    const Words victims = resolve(PartyKind::kQos, open.back()).preempts;
    open.pop_back();
    std::ranges::copy_if(victims, std::back_inserter(open),
                         [&](const std::string& name) { return found.insert(name).second; });
  }
  return found;
}

Party Parties::resolve(PartyKind kind, const std::string& name) const {
  Party party{name};
  for (const Key& key : {Key(kind, kDefaultParty), Key(kind, name)}) {
    if (const auto found = entries_.find(key); found != entries_.end() && !name.empty()) {
      for (const auto& [option, value] : found->second) {
        assignOption(party, option, value);
      }
    }
  }
  if (!party.defaultAccount.empty() && std::ranges::count(party.accounts, party.defaultAccount) == 0) {
    party.accounts.push_back(party.defaultAccount);
  }
  if (party.shares > 0) {
    party.target = {100 * static_cast<double>(party.shares) /
                    static_cast<double>(shares_.at(static_cast<size_t>(kind)))};
  }
  return party;
}

std::string nameOfLimit(PartyKind kind, const std::string& name, Measure measure, bool isForEachUser) {
  constexpr std::array<std::string_view, 4> kTotal = {"GrpSubmitJobs", "GrpJobs", "GrpCPUs", "GrpGPUs"};
  constexpr std::array<std::string_view, 4> kEach = {"MaxSubmitJobs", "MaxJobs", "MaxCPUsPerUser", "MaxGPUsPerUser"};
  return fmt::format("{} of {} {}", (isForEachUser ? kEach : kTotal).at(measure), nameOf(kind), name);
}

Words wordsOf(const Written& written) {
  Words words;
  for (const auto& [key, value] : written) {
    words.push_back(fmt::format("{}={}", key, value));
  }
  return words;
}

}  // namespace berth

#include "daemons/model/config.hpp"

#include <algorithm>
#include <functional>
#include <set>

#include "common/error.hpp"
#include "common/text.hpp"
#include "daemons/model/config_options.hpp"
#include "daemons/model/config_syntax.hpp"
#include "daemons/model/host_list.hpp"
#include "daemons/model/inventory.hpp"

namespace berth {
namespace {

constexpr std::array<std::string_view, 4> kPartyLines = {"username", "groupname", "accountname", "qosname"};

using Pairs = std::vector<std::pair<std::string, std::string>>;

template <typename Target>
void assign(Target& target, std::string_view key, std::string_view value) {
  [[maybe_unused]] const std::string_view name = assignOption(target, key, value);
  if constexpr (std::is_same_v<Target, Settings>) {
    target.written[std::string(name)] = name == "DatabaseURL" ? withoutPassword(value) : value;
  }
}

Settings defaultSettings() {
  Settings settings;
  for (const Option<Settings>& option : optionsOf<Settings>()) {
    assign(settings, option.name, option.fallback);
  }
  return settings;
}

void requireName(const std::string& name, std::set<std::string>& taken) {
  requirePlainName(name);
  if (!taken.insert(name).second) {
    throw Error("{} is defined twice", name);
  }
}

class Parser {
 public:
  Parser(Config::Reader read, Words retired) : includes_(std::move(read)), retired_(std::move(retired)) {}

  void addFile(const Source& file, int depth) {
    config_.sources.push_back(file);
    for (const ConfigLine& line : configLinesOf(file)) {
      place_ = line.place;
      std::optional<Source> included;
      located([&] { included = includes_.follow(line.text, file.path, depth); });
      if (included) {
        addFile(*included, depth + 1);
      } else {
        located([&] { addLine(splitPairs(line.text)); });
      }
    }
  }

  Config finish() {
    std::ranges::sort(config_.nodes, isNaturallyBefore, &NodeConfig::name);
    for (const auto& [key, value] : defaultsOfPolicy(config_.settings.policy)) {
      if (!given_.contains(key)) {
        assign(config_.settings, key, value);
      }
    }
    for (const auto& [place, resolve] : lateSteps_) {
      place_ = place;
      located(resolve);
    }
    const auto chosen =
        std::ranges::find(config_.partitions.rbegin(), config_.partitions.rend(), true, &PartitionConfig::isDefault);
    const PartitionConfig* byDefault = chosen != config_.partitions.rend() ? &*chosen : config_.partitions.data();
    for (PartitionConfig& partition : config_.partitions) {
      partition.isDefault = &partition == byDefault;
    }
    const Words& types = config_.settings.gresTypes;
    for (const auto& [name, place] : gresPlaces_) {
      if (!types.empty() && std::ranges::find(types, name, toLower) == types.end()) {
        throw Error("{}: {} is not among the GresTypes", place, name);
      }
    }
    return std::move(config_);
  }

 private:
  template <typename Action>
  void located(const Action& action) {
    try {
      action();
    } catch (const Error& error) {
      throw Error("{}: {}", place_, error.what());
    }
  }

  // The name DEFAULT sets the defaults of the lines after it.
  template <typename Target>
  static std::optional<Target> readEntry(const Pairs& pairs, Target& defaults) {
    Target entry = defaults;
    std::for_each(pairs.begin() + 1, pairs.end(), [&](const auto& pair) { assign(entry, pair.first, pair.second); });
    if (toUpper(pairs[0].second) == "DEFAULT") {
      defaults = entry;
      return std::nullopt;
    }
    entry.name = pairs[0].second;
    return entry;
  }

  void addLine(const Pairs& pairs) {
    const std::string kind = pairs.empty() ? "" : toLower(pairs[0].first);
    if (kind == "nodename") {
      if (const std::optional<NodeConfig> nodes = readEntry(pairs, nodeDefaults_)) {
        addNodes(*nodes);
      }
    } else if (kind == "partitionname") {
      if (const std::optional<PartitionConfig> partition = readEntry(pairs, partitionDefaults_)) {
        requireName(partition->name, partitionNames_);
        config_.partitions.push_back(*partition);
        later([this, index = config_.partitions.size() - 1] { resolve(config_.partitions[index]); });
      }
    } else if (kind == "licensename") {
      if (const std::optional<LicenseConfig> license = readEntry(pairs, licenseDefaults_)) {
        later([this, license] { addLicense(*license); });
      }
    } else if (kind == "reservationname") {
      ReservationDraft blank;
      later([this, draft = readEntry(pairs, blank).value_or(blank)] { addReservation(draft); });
    } else if (const auto* party = std::ranges::find(kPartyLines, kind); party != kPartyLines.end()) {
      addParty(static_cast<PartyKind>(party - kPartyLines.begin()), pairs);
    } else {
      std::ranges::for_each(pairs, [&](const auto& pair) { addSetting(pair.first, pair.second); });
    }
  }

  // Once all lines have been read.
  void later(std::function<void()> step) { lateSteps_.emplace_back(place_, std::move(step)); }

  void addSetting(const std::string& key, const std::string& value) {
    if (findOption<Settings>(key) == nullptr && std::ranges::count(retired_, toLower(key), toLower) > 0) {
      config_.skippedKeys.push_back(key);
      return;
    }
    // As in slurm.conf, each such line names one more.
    const bool adds = toLower(key) == "slurmctldhost" && !config_.settings.controllerHosts.empty();
    assign(config_.settings, key, adds ? join(config_.settings.controllerHosts, ",") + "," + value : value);
    const auto [name, isNew] = given_.emplace(findOption<Settings>(key)->name);
    if (isNew && *name == "Licenses") {
      later([this] {
        for (const Gres& license : config_.settings.licenses) {
          addLicense({license.name, license.count});
        }
      });
    }
  }

  void addParty(PartyKind kind, const Pairs& pairs) {
    PartyEntry entry{kind, pairs[0].second};
    std::for_each(pairs.begin() + 1, pairs.end(),
                  [&](const auto& pair) { entry.settings.push_back(pair.first + "=" + pair.second); });
    config_.parties.set(entry);
    later([this, kind, name = entry.name] { config_.parties.check(kind, name); });
  }

  void addLicense(LicenseConfig license) {
    license.name = toLower(license.name);
    if (const std::vector<Gres> parsed = parseLicenses(license.name);
        parsed.size() != 1 || parsed[0].name != license.name || license.count == 0) {
      throw Error("a LicenseName line needs one name, and a Count");
    }
    const bool isEverywhere = license.nodes.empty() || toUpper(license.nodes) == "ALL";
    license.nodes = isEverywhere ? "" : knownNodes(license.nodes);
    const auto [served, isFirst] = licensedNodes_.try_emplace(license.name);
    for (const std::string& name : isEverywhere ? Words{""} : expandHosts(license.nodes)) {
      if ((!isFirst && (isEverywhere || served->second.contains(""))) || !served->second.insert(name).second) {
        throw Error("{} would be in two instances of {}", isEverywhere ? "a node" : name, license.name);
      }
    }
    config_.licenses.push_back(std::move(license));
  }

  void addReservation(const ReservationDraft& draft) {
    constexpr Time kSomeDay = 1'000'000'000;
    requireName(draft.name, reservationNames_);
    Reservation reservation = draft.finish(kSomeDay);
    const Reservation otherwise = draft.finish(kSomeDay + 100'000);
    if (std::tie(reservation.start, reservation.days, reservation.duration) !=
        std::tie(otherwise.start, otherwise.days, otherwise.duration)) {
      throw Error("the reservation would move at each restart; give dates, or Days and times of day");
    }
    if (!draft.partition.empty() && !partitionNames_.contains(draft.partition)) {
      throw Error("no PartitionName line defines {}", printable(draft.partition));
    }
    if (toUpper(draft.nodes) != "ALL") {
      reservation.nodes = knownNodes(draft.nodes);
    }
    config_.reservations.push_back(std::move(reservation));
  }

  void addNodes(NodeConfig node) {
    Hardware& hardware = node.hardware;
    if (hardware.cpus == 0 && hardware.sockets + hardware.coresPerSocket > 0) {
      hardware.cpus = 1;
      for (const uint64_t factor : {hardware.sockets, hardware.coresPerSocket, hardware.threadsPerCore}) {
        hardware.cpus = std::min(hardware.cpus * std::max<uint64_t>(factor, 1), kCountLimit);
      }
    }
    if (node.idealLoad > node.maxLoad) {
      throw Error("IdealLoad needs a MaxLoad that is no lower");
    }
    for (const Gres& gres : hardware.gres) {
      gresPlaces_.emplace(gres.name, place_);
    }
    const Words names = expandHosts(node.name);
    if (names.empty() || config_.nodes.size() + names.size() > kHostLimit) {
      throw Error("a NodeName line needs a name, and a cluster has at most {} nodes", kHostLimit);
    }
    for (const std::string& name : names) {
      requireName(name, nodeNames_);
      node.name = name;
      config_.nodes.push_back(node);
    }
  }

  [[nodiscard]] std::string knownNodes(const std::string& list) const {
    Words names = toUpper(list) == "ALL" ? Words(nodeNames_.begin(), nodeNames_.end()) : expandHosts(list);
    for (const std::string& name : names) {
      if (!nodeNames_.contains(name)) {
        throw Error("no NodeName line defines {}", printable(name));
      }
    }
    std::ranges::sort(names, isNaturallyBefore);
    names.erase(std::ranges::unique(names).begin(), names.end());
    return compressHosts(names);
  }

  void resolve(PartitionConfig& partition) const {
    partition.hasAllNodes = toUpper(partition.nodes) == "ALL";
    partition.nodes = knownNodes(partition.nodes);
    if (partition.maxTime != kUnlimited && partition.defaultTime > partition.maxTime) {
      throw Error("DefaultTime is above MaxTime");
    }
    partition.preemptMode =
        partition.preemptMode == PreemptMode::kUnset ? config_.settings.preemptMode : partition.preemptMode;
  }

  Includes includes_;
  Words retired_;
  Config config_{defaultSettings()};
  NodeConfig nodeDefaults_ = withDefaults<NodeConfig>();
  PartitionConfig partitionDefaults_ = withDefaults<PartitionConfig>();
  LicenseConfig licenseDefaults_;
  std::set<std::string> given_;  // the settings
  std::set<std::string> nodeNames_;
  std::set<std::string> reservationNames_;
  std::map<std::string, std::set<std::string>> licensedNodes_;  // "" for all
  std::set<std::string> partitionNames_;
  // Files and lines, for messages.
  std::string place_;
  std::vector<std::pair<std::string, std::function<void()>>> lateSteps_;
  std::map<std::string, std::string> gresPlaces_;
};

}  // namespace

Config Config::parse(std::string_view text, const std::string& origin, const Reader& read, const Words& retired) {
  Parser parser(read, retired);
  parser.addFile({origin, std::string(text)}, 0);
  return parser.finish();
}

const NodeConfig* Config::findNode(std::string_view name) const {
  const auto found = std::ranges::lower_bound(nodes, name, isNaturallyBefore, &NodeConfig::name);
  return found != nodes.end() && found->name == name ? &*found : nullptr;
}

std::vector<size_t> Config::nodesFor(const std::string& name) const {
  const auto indexOf = [this](const NodeConfig* node) { return static_cast<size_t>(node - nodes.data()); };
  if (const NodeConfig* itself = findNode(name)) {
    return {indexOf(itself)};
  }
  std::vector<size_t> found;
  for (const NodeConfig* part = nullptr;
       (part = findNode(nameOfSegment(name, found.size()))) != nullptr && part->vnode && part->vnode->host == name;) {
    found.push_back(indexOf(part));
  }
  const size_t mark = name.rfind('_');
  const bool mayBePart = found.empty() && mark != std::string::npos && isNumber(name.substr(mark + 1));
  const NodeConfig* whole = mayBePart ? findNode(name.substr(0, mark)) : nullptr;
  return whole != nullptr ? std::vector{indexOf(whole)} : found;
}

std::vector<size_t> Config::partsBeside(size_t index) const {
  std::vector<size_t> parts = nodes[index].isInMachine() ? nodesFor(nodes[index].vnode->host) : std::vector<size_t>();
  return std::ranges::contains(parts, index) ? parts : std::vector{index};
}

std::string Config::listOf(std::vector<size_t> indexes) const {
  std::ranges::sort(indexes);
  indexes.erase(std::ranges::unique(indexes).begin(), indexes.end());
  Words names(indexes.size());
  std::ranges::transform(indexes, names.begin(), [this](size_t index) { return nodes[index].name; });
  return compressHosts(names);
}

void requirePlainName(const std::string& name) {
  const auto isPlain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '-' || c == '_' || c == '.'; };
  if (name.empty() || name.size() > 255 || !std::ranges::all_of(name, isPlain) || name.starts_with('.')) {
    throw Error("'{:.80}' is not a name; use letters, digits, -, _ and .", printable(name));
  }
}

Words settingsForNodes(const Settings& settings) {
  Words sent;
  for (const Option<Settings>& option : optionsOf<Settings>()) {
    if (option.scope == Scope::kSentToNodes) {
      sent.push_back(fmt::format("{}={}", option.name, settings.written.at(std::string(option.name))));
    }
  }
  return sent;
}

// An empty value leaves the node's own, so that a node can have a prolog that the others lack.
Settings settingsOnNode(const Words& sent, Settings local) {
  for (const std::string_view line : sent) {
    const std::string_view key = line.substr(0, line.find('='));
    const Option<Settings>* option = findOption<Settings>(key);
    if (option != nullptr && option->scope == Scope::kSentToNodes && line.size() > key.size() + 1) {
      assign(local, key, line.substr(key.size() + 1));
    }
  }
  return local;
}

}  // namespace berth

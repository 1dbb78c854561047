// Reads slurm.conf's syntax: Key=Value words, # comments, \ to go on in the next line, and Include.
#include "daemons/model/config.hpp"

#include <algorithm>
#include <filesystem>
#include <set>

#include "common/error.hpp"
#include "common/text.hpp"
#include "daemons/model/config_options.hpp"
#include "daemons/model/host_list.hpp"

namespace berth {
namespace {

constexpr int kIncludeLimit = 1000;
constexpr int kDepthLimit = 10;
constexpr std::string_view kSpace = " \t";

using Pairs = std::vector<std::pair<std::string, std::string>>;

std::string_view skipSpace(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(kSpace), text.size()));
}

Pairs splitPairs(std::string_view line) {
  Pairs pairs;
  while (!(line = skipSpace(line)).empty()) {
    const std::string_view key = line.substr(0, line.find_first_of("= \t"));
    line = skipSpace(line.substr(key.size()));
    if (!line.starts_with('=')) {
      throw Error("'{:.80}' is not Key=Value; put a value with spaces in quotes", printable(key));
    }
    line.remove_prefix(1);
    // After "Key= ", a word with = in it is the next key.
    const std::string_view next = skipSpace(line);
    line = next.substr(0, next.find_first_of(kSpace)).find('=') == std::string_view::npos ? next : line;
    const bool isQuoted = line.starts_with('"');
    const size_t end = isQuoted ? line.find('"', 1) : std::min(line.find_first_of(kSpace), line.size());
    if (end == std::string_view::npos) {
      throw Error("the quote after {:.80} is not closed", printable(key));
    }
    pairs.emplace_back(key, isQuoted ? line.substr(1, end - 1) : line.substr(0, end));
    line.remove_prefix(end + (isQuoted ? 1 : 0));
  }
  return pairs;
}

std::string withoutComment(std::string_view line) {
  size_t mark = line.find('#');
  while (mark != std::string_view::npos && mark > 0 && line[mark - 1] == '\\') {
    mark = line.find('#', mark + 1);
  }
  return replaceAll(trim(line.substr(0, mark)), "\\#", "#");
}

template <typename Target>
const Option<Target>* findOption(const Target& target, std::string_view key) {
  const std::string wanted = toLower(key);
  for (const Option<Target>& option : optionsOf(target)) {
    if (wanted == toLower(option.name) || (!option.alias.empty() && wanted == toLower(option.alias))) {
      return &option;
    }
  }
  return nullptr;
}

template <typename Target>
void assign(Target& target, std::string_view key, std::string_view value) {
  const Option<Target>* option = findOption(target, key);
  if (option == nullptr) {
    throw Error("Berth has no setting {:.80} here; `berth-controller --options` lists them", printable(key));
  }
  try {
    option->assign(target, value);
  } catch (const Error& error) {
    throw Error("{}: {}", option->name, error.what());
  }
  if constexpr (std::is_same_v<Target, Settings>) {
    target.written[std::string(option->name)] = value;
  }
}

template <typename Target>
Target withDefaults() {
  Target target;
  for (const Option<Target>& option : optionsOf(target)) {
    assign(target, option.name, option.fallback);
  }
  return target;
}

void requireName(const std::string& name, std::set<std::string>& taken) {
  const auto isPlain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '-' || c == '_' || c == '.'; };
  if (name.empty() || !std::ranges::all_of(name, isPlain) || name.starts_with('.')) {
    throw Error("'{:.80}' is not a name; use letters, digits, -, _ and .", printable(name));
  }
  if (!taken.insert(name).second) {
    throw Error("{} is defined twice", name);
  }
}

class Parser {
 public:
  explicit Parser(std::string (*read)(const std::string&)) : read_(read) {}

  void addFile(std::string_view text, const std::string& origin, int depth) {
    requireText(text, origin);
    std::string line;
    size_t number = 0;
    std::vector<Line> lines = splitLines(text);
    lines.emplace_back();  // ends a last line that was to go on
    for (const Line& piece : lines) {
      ++number;
      line += withoutComment(piece.text);
      if (line.ends_with('\\')) {
        line.pop_back();
        continue;
      }
      place_ = fmt::format("{}:{}", origin, number);
      if (toLower(line.substr(0, line.find_first_of(kSpace))) == "include") {
        include(std::filesystem::path(origin).parent_path() / trim(std::string_view(line).substr(7)), depth);
      } else {
        located([&] { addLine(splitPairs(line)); });
      }
      line.clear();
    }
  }

  Config finish() {
    std::ranges::sort(config_.nodes, isNaturallyBefore, &NodeConfig::name);
    for (size_t i = 0; i < config_.partitions.size(); ++i) {
      place_ = partitionPlaces_[i];
      located([&] { resolveNodes(config_.partitions[i]); });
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
  void located(Action action) {
    try {
      action();
    } catch (const Error& error) {
      throw Error("{}: {}", place_, error.what());
    }
  }

  void include(const std::string& file, int depth) {
    std::string text;
    located([&] {
      if (read_ == nullptr || depth == kDepthLimit || ++includes_ > kIncludeLimit) {
        throw Error("Include is over its limit of {} files, {} deep", kIncludeLimit, kDepthLimit);
      }
      text = read_(file);
    });
    addFile(text, file, depth + 1);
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
        partitionPlaces_.push_back(place_);
      }
    } else {
      std::ranges::for_each(pairs, [&](const auto& pair) { assign(config_.settings, pair.first, pair.second); });
    }
  }

  void addNodes(NodeConfig node) {
    Hardware& hardware = node.hardware;
    if (hardware.cpus == 0 && hardware.sockets + hardware.coresPerSocket > 0) {
      hardware.cpus = 1;
      for (const uint64_t factor : {hardware.sockets, hardware.coresPerSocket, hardware.threadsPerCore}) {
        hardware.cpus = std::min(hardware.cpus * std::max<uint64_t>(factor, 1), kCountLimit);
      }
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

  void resolveNodes(PartitionConfig& partition) const {
    Words names =
        toUpper(partition.nodes) == "ALL" ? Words(nodeNames_.begin(), nodeNames_.end()) : expandHosts(partition.nodes);
    for (const std::string& name : names) {
      if (!nodeNames_.contains(name)) {
        throw Error("no NodeName line defines {}", printable(name));
      }
    }
    if (partition.maxTime != kUnlimited && partition.defaultTime > partition.maxTime) {
      throw Error("DefaultTime is above MaxTime");
    }
    std::ranges::sort(names, isNaturallyBefore);
    names.erase(std::ranges::unique(names).begin(), names.end());
    partition.nodes = compressHosts(names);
  }

  std::string (*read_)(const std::string&);
  Config config_{withDefaults<Settings>()};
  NodeConfig nodeDefaults_ = withDefaults<NodeConfig>();
  PartitionConfig partitionDefaults_ = withDefaults<PartitionConfig>();
  std::set<std::string> nodeNames_;
  std::set<std::string> partitionNames_;
  int includes_ = 0;
  // Files and lines, for messages.
  std::string place_;
  Words partitionPlaces_;
  std::map<std::string, std::string> gresPlaces_;
};

}  // namespace

Config Config::parse(std::string_view text, const std::string& origin, std::string (*read)(const std::string&)) {
  Parser parser(read);
  parser.addFile(text, origin, 0);
  return parser.finish();
}

Words settingsForNodes(const Settings& settings) {
  Words sent;
  for (const Option<Settings>& option : optionsOf(settings)) {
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
    const Option<Settings>* option = findOption(local, key);
    if (option != nullptr && option->scope == Scope::kSentToNodes && line.size() > key.size() + 1) {
      assign(local, key, line.substr(key.size() + 1));
    }
  }
  return local;
}

}  // namespace berth

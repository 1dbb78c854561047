#include <array>
#include <map>
#include <set>

#include "daemons/commands/program.hpp"
#include "daemons/commands/show/job_query.hpp"
#include "daemons/commands/show/job_text.hpp"
#include "daemons/commands/show/node_text.hpp"
#include "daemons/commands/show/table.hpp"
#include "daemons/model/host_list.hpp"

namespace berth::commands {
namespace {

using std::string;
using std::to_string;

// Nodes that are alike in all that is shown, but for the fields that sum them up, which are the special ones.
struct Group {
  const PartitionConfig* partition = nullptr;
  std::vector<const NodeView*> nodes;
};

using G = const Group&;
using N = const NodeView&;

template <string (*Text)(N)>
string ofNode(G group) {
  return group.nodes.empty() ? "n/a" : Text(*group.nodes[0]);
}

// The least, with a + if some have more.
template <uint64_t (*Number)(N)>
string least(G group) {
  const auto [low, high] =
      std::ranges::minmax_element(group.nodes, {}, [](const NodeView* node) { return Number(*node); });
  return group.nodes.empty() ? "0" : to_string(Number(**low)) + (Number(**low) < Number(**high) ? "+" : "");
}

string names(G group) {
  Words all(group.nodes.size());
  std::ranges::transform(group.nodes, all.begin(), [](const NodeView* node) { return node->record.name; });
  std::ranges::sort(all, isNaturallyBefore);
  return compressHosts(all);
}

// Allocated, idle, other and total.
string tally(G group, bool countsCpus, size_t parts) {
  std::array<uint64_t, 4> sums{};
  for (const NodeView* node : group.nodes) {
    const uint64_t all = countsCpus ? node->hardware.cpus : 1;
    const uint64_t used = std::min(node->used.cpus.size(), all);
    sums[0] += used;
    sums.at(isOutOfService(*node) ? 2 : 1) += all - used;
    sums[3] += all;
  }
  return fmt::format("{}/{}", sums[0], sums[1]) + (parts == 4 ? fmt::format("/{}/{}", sums[2], sums[3]) : "");
}

string nameOfNode(N node) { return node.record.name; }
string features(N node) { return orNull(join(node.features, ",")); }
string reasonUser(N node) { return node.record.reasonUser.empty() ? "Unknown" : node.record.reasonUser; }
string timeText(Seconds limit, const char* otherwise) {
  return limit == kUnlimited ? otherwise : formatShortDuration(limit);
}
int64_t stateRank(G group) { return group.nodes.empty() ? 0 : static_cast<int64_t>(stateOf(*group.nodes[0])); }
int64_t partitionRank(G group) { return reinterpret_cast<intptr_t>(group.partition); }  // the order of berth.conf

constexpr auto kFields = std::to_array<Field<Group>>({
    {'P', "Partition", "PARTITION", [](G g) { return g.partition->name + (g.partition->isDefault ? "*" : ""); },
     partitionRank},
    {'R', "PartitionName", "PARTITION", [](G g) { return g.partition->name; }},
    {'a', "Available", "AVAIL", [](G g) { return toLower(nameOf(g.partition->state)).substr(0, 5); }},
    {'l', "Time", "TIMELIMIT", [](G g) { return timeText(g.partition->maxTime, "infinite"); }},
    {'L', "DefaultTime", "DEFAULTTIME", [](G g) { return timeText(g.partition->defaultTime, "n/a"); }},
    {'s', "Size", "JOB_SIZE",
     [](G g) {
       const uint64_t fewest = std::max<uint64_t>(g.partition->minNodes, 1);
       const uint64_t most = g.partition->maxNodes;
       return to_string(fewest) + (fewest == most ? "" : "-" + (most == 0 ? "infinite" : to_string(most)));
     }},
    {'g', "Groups", "GROUPS",
     [](G g) { return g.partition->allowedGroups.empty() ? "all" : join(g.partition->allowedGroups, ","); }},
    {'r', "Root", "ROOT", [](G) { return string("no"); }},
    {'h', "OverSubscribe", "OVERSUBSCRIBE", [](G) { return string("NO"); }},
    {'t', "StateCompact", "STATE", ofNode<[](N node) { return stateText(node, false); }>, stateRank},
    {'T', "StateLong", "STATE", ofNode<[](N node) { return stateText(node, true); }>, stateRank},
    {'n', "NodeHost", "HOSTNAMES", ofNode<nameOfNode>},
    {'o', "NodeAddr", "NODE_ADDR", ofNode<nameOfNode>},
    {'f', "Features", "AVAIL_FEATURES", ofNode<features>},
    {'b', "features_act", "ACTIVE_FEATURES", ofNode<features>},
    {'G', "Gres", "GRES", ofNode<[](N node) { return orNull(formatGres(node.hardware.gres)); }>},
    {0, "GresUsed", "GRES_USED", ofNode<[](N node) { return orNull(formatGres(node.used.gresCounts())); }>},
    {0, "AllocMem", "ALLOCMEM", ofNode<[](N node) { return to_string(node.used.memory); }>},
    {'E', "Reason", "REASON", ofNode<[](N node) { return reasonOf(node).empty() ? "none" : reasonOf(node); }>},
    {'u', "User", "USER", ofNode<reasonUser>},
    {'U', "UserLong", "USER", ofNode<reasonUser>},
    {'H', "TimeStamp", "TIMESTAMP", ofNode<[](N node) { return timeOr(node.record.reasonTime, "Unknown"); }>},
    {'v', "Version", "VERSION",
     ofNode<[](N node) { return node.vitals.version.empty() ? "N/A" : node.vitals.version; }>},
    {'d', "Disk", "TMP_DISK", [](G) { return string("0"); }},
    {'c', "CPUs", "CPUS", least<[](N node) { return node.hardware.cpus; }>, nullptr, true},
    {'m', "Memory", "MEMORY", least<[](N node) { return node.hardware.memory; }>, nullptr, true},
    {'e', "FreeMem", "FREE_MEM", least<[](N node) { return node.vitals.freeMemory; }>, nullptr, true},
    {'w', "Weight", "WEIGHT", least<[](N node) { return node.weight; }>, nullptr, true},
    {'X', "Sockets", "SOCKETS", least<[](N node) { return node.hardware.sockets; }>, nullptr, true},
    {'Y', "Cores", "CORES", least<[](N node) { return node.hardware.coresPerSocket; }>, nullptr, true},
    {'Z', "Threads", "THREADS", least<[](N node) { return node.hardware.threadsPerCore; }>, nullptr, true},
    {'z', "SocketCoreThread", "S:C:T", ofNode<[](N node) {
       return fmt::format("{}:{}:{}", node.hardware.sockets, node.hardware.coresPerSocket,
                          node.hardware.threadsPerCore);
     }>},
    {'O', "CPUsLoad", "CPU_LOAD", ofNode<loadText>},
    {'D', "Nodes", "NODES", [](G g) { return to_string(g.nodes.size()); }, nullptr, true},
    {'A', "NodeAI", "NODES(A/I)", [](G g) { return tally(g, false, 2); }, nullptr, true},
    {'F', "NodeAIOT", "NODES(A/I/O/T)", [](G g) { return tally(g, false, 4); }, nullptr, true},
    {'C', "CPUsState", "CPUS(A/I/O/T)", [](G g) { return tally(g, true, 4); }, nullptr, true},
    {'N', "NodeList", "NODELIST", names, nullptr, true},
});
constexpr std::span<const Field<Group>> kTable = kFields;

struct Options {
  Words partitions;
  Words nodes;
  Words states;
  std::string sort;
  TableStyle style;
  bool isLong = false;
  bool isByNode = false;
  bool isSummary = false;
  bool showsReasons = false;
  bool isExact = false;

  [[nodiscard]] std::string_view usualFormat() const {
    if (showsReasons) {
      return isLong ? "%20E %12U %19H %6t %N" : "%20E %9u %19H %N";
    }
    if (isByNode) {
      return isLong ? "%#8N %.7D %#.9P %.11T %4c %.8z %.6m %.8d %.6w %.8f %20E" : "%#8N %.7D %#.9P %6t";
    }
    if (isSummary) {
      return "%#9P %.5a %.10l %.16F %N";
    }
    return isLong ? "%#9P %.5a %.10l %.10s %.4r %.8h %.10g %.6D %.11T %N" : "%#9P %.5a %.10l %.6D %.6t %N";
  }

  [[nodiscard]] bool shows(N node) const {
    return (nodes.empty() || std::ranges::binary_search(nodes, node.record.name)) &&
           (!showsReasons || !reasonOf(node).empty()) &&
           (states.empty() || std::ranges::any_of(states, [&](const string& state) { return hasState(node, state); }));
  }
};

class Grouper {
 public:
  Grouper(const Options& options, const Layout& layout) : options_(options), layout_(layout) {}

  // With no node, the partition is listed as empty.
  void add(const PartitionConfig& partition, const NodeView* node) {
    const Group one{&partition, node != nullptr ? std::vector{node} : std::vector<const NodeView*>()};
    Words key = {options_.isByNode ? names(one) : ""};
    for (const Column& column : layout_.columns) {
      const Field<Group>& field = kTable[column.field];
      const bool isHardware = std::string_view("cmwXYZ").contains(field.letter);
      key.push_back(!field.isSpecial || (options_.isExact && isHardware) ? field.text(one) : "");
    }
    const auto [place, isNew] = places_.try_emplace(key, groups.size());
    if (isNew) {
      groups.push_back({&partition});
    }
    if (node != nullptr && members_.emplace(place->second, node).second) {
      groups[place->second].nodes.push_back(node);
    }
  }

  std::vector<Group> groups;

 private:
  const Options& options_;
  const Layout& layout_;
  std::map<Words, size_t> places_;
  std::set<std::pair<size_t, const NodeView*>> members_;
};

std::vector<Group> groupNodes(const ClusterView& cluster, const Options& options, const Layout& layout) {
  Grouper grouper(options, layout);
  for (const PartitionConfig& partition : cluster.partitions) {
    if (!options.partitions.empty() && std::ranges::count(options.partitions, partition.name) == 0) {
      continue;
    }
    bool isEmpty = true;
    for (const string& name : expandHosts(partition.nodes)) {
      if (const NodeView& node = findNode(cluster, name); options.shows(node)) {
        grouper.add(partition, &node);
        isEmpty = false;
      }
    }
    if (isEmpty && !options.isByNode && !options.showsReasons &&
        std::ranges::count(layout.columns, 'P', &Column::letter) > 0) {
      grouper.add(partition, nullptr);
    }
  }
  return std::move(grouper.groups);
}

}  // namespace

int sinfo(const Arguments& arguments) {
  Options options;
  Flags flags = {
      {"partition", 'p', "NAME,...", "Only these partitions", store(options.partitions, parseWords), "PARTITION"},
      {"nodes", 'n', "HOSTS", "Only these nodes", store(options.nodes, parseSortedHosts)},
      {"states", 't', "STATE,...", "Only nodes in these states", store(options.states, parseWords)},
      {"dead", 'd', "", "Only nodes that do not answer", [&](const string&) { options.states = {"no_respond"}; }},
      {"Node", 'N', "", "A line for each node", setTo(options.isByNode)},
      {"summarize", 's', "", "A line for each partition", setTo(options.isSummary)},
      {"list-reasons", 'R', "", "Why nodes are out of service", setTo(options.showsReasons)},
      {"long", 'l', "", "Show more", setTo(options.isLong)},
      {"exact", 'e', "", "Keep nodes of different sizes apart", setTo(options.isExact)},
      {"format", 'o', "FORMAT", "Fields by letter, as in '%P %.6D'", store(options.style.layout, Layout::parseShort),
       "FORMAT"},
      {"Format", 'O', "FORMAT", "Fields by name, as in partition,nodes:6",
       store(options.style.layout, Layout::parseLong)},
      helpFormatFlag(kTable),
      {"sort", 'S', "KEYS", "Sort by these letters; - reverses one", store(options.sort), "SORT"},
      {"all", 'a', "", "", [](const string&) {}}};
  flags.append_range(options.style.flags());
  options.style.takeVariables(flags, "SINFO_");
  parseOnlyFlags(flags, {"sinfo [OPTION]...", "sinfo -R\nsinfo -N -o '%N %c %m %G'"}, arguments);
  Layout layout = options.style.layoutOr(options.usualFormat());
  resolve(layout, kTable);
  const auto cluster = Client().describeNodes();
  std::vector<Group> groups = groupNodes(cluster, options, layout);
  const std::string usualOrder = options.isByNode ? "N" : "P,t";
  sortRows(groups, kTable, options.sort.empty() ? usualOrder : options.sort);
  if (options.isLong && options.style.showsHeadings()) {
    fmt::print("{}\n", formatTime(currentTime(), "%a %b %d %H:%M:%S %Y"));
  }
  printTable(layout, kTable, groups, options.style);
  return 0;
}

}  // namespace berth::commands

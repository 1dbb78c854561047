#include "daemons/model/resources.hpp"

#include <algorithm>

#include "common/error.hpp"
#include "common/text.hpp"
#include "daemons/model/host_list.hpp"

namespace berth {
namespace {

// As in Slurm, & and | apply from left to right.
struct Constraint {
  const std::vector<std::string>& features;
  std::string_view rest;
  bool isSound = true;

  bool take(char mark) {
    const bool isThere = rest.starts_with(mark);
    rest.remove_prefix(isThere ? 1 : 0);
    return isThere;
  }

  bool operand(int depth) {
    if (depth < 20 && take('(')) {
      const bool holds = expression(depth + 1);
      isSound = take(')') && isSound;
      return holds;
    }
    const std::string_view name = rest.substr(0, rest.find_first_of("&|,()[]*! "));
    rest.remove_prefix(name.size());
    isSound = isSound && !name.empty();
    return std::ranges::find(features, name) != features.end();
  }

  bool expression(int depth) {
    bool holds = operand(depth);
    while (true) {
      if (take('&') || take(',')) {
        holds = operand(depth) && holds;
      } else if (take('|')) {
        holds = operand(depth) || holds;
      } else {
        return holds;
      }
    }
  }
};

auto findKind(std::vector<Units>& list, const Units& units) {
  return std::ranges::find_if(list, [&](const Units& own) { return own.name == units.name && own.type == units.type; });
}

}  // namespace

std::vector<Gres> parseGres(std::string_view text) {
  std::vector<Gres> list;
  for (const std::string& item : split(text, ',')) {
    std::vector<std::string> parts = splitFields(item.starts_with("gres:") ? item.substr(5) : item, ':');
    Gres gres{.name = toLower(parts[0]), .count = 1};
    if (parts.size() > 1 && (parts.size() == 3 || isNumber(parts.back()))) {
      gres.count = parseCount(parts.back());
      parts.pop_back();
    }
    if (parts.size() > 2 || std::ranges::count(parts, "") > 0) {
      throw Error("'{:.80}' is not a generic resource; write NAME[:TYPE][:COUNT], as in gpu:2", printable(item));
    }
    gres.type = parts.size() == 2 ? toLower(parts[1]) : "";
    if (gres.count > 0) {
      list.push_back(gres);
    }
  }
  return list;
}

std::vector<Gres> parseLicenses(std::string_view text) {
  std::vector<Gres> list;
  for (const std::string& item : split(toLower(text), ',')) {
    const std::vector<std::string> parts = splitFields(replaceAll(item, "*", ":"), ':');
    if (parts.size() > 2 || parts[0].empty() || parts[0].find_first_of(" |;") != std::string::npos ||
        std::ranges::count(list, parts[0], &Gres::name) > 0) {
      throw Error("'{:.80}' is not a licence, or is named twice; write NAME[:COUNT],...", printable(item));
    }
    list.push_back({parts[0], "", parts.size() == 2 ? parsePositive(parts[1]) : 1});
  }
  return list;
}

std::string formatGres(const std::vector<Gres>& list) {
  std::vector<std::string> items(list.size());
  std::ranges::transform(list, items.begin(), [](const Gres& gres) {
    return fmt::format("{}:{}{}{}", gres.name, gres.type, gres.type.empty() ? "" : ":", gres.count);
  });
  return join(items, ",");
}

Resources Resources::numbered(uint64_t cpus, Megabytes memory, const std::vector<Gres>& gres) {
  Resources resources{IndexSet::range(0, cpus), memory};
  for (const Gres& more : gres) {
    resources.add({.gres = {{more.name, more.type, IndexSet::range(resources.count({more.name}), more.count)}}});
  }
  return resources;
}

void Resources::add(const Resources& other) {
  cpus = cpus | other.cpus;
  memory += other.memory;
  for (const Units& units : other.gres) {
    if (const auto own = findKind(gres, units); own != gres.end()) {
      own->indexes = own->indexes | units.indexes;
    } else {
      gres.push_back(units);
    }
  }
}

// By name alone, so that a unit stays taken if the configuration gives it another type.
void Resources::remove(const Resources& other) {
  cpus = cpus - other.cpus;
  memory -= std::min(memory, other.memory);
  for (const Units& units : other.gres) {
    for (Units& own : gres) {
      own.indexes = own.name == units.name ? own.indexes - units.indexes : own.indexes;
    }
  }
  std::erase_if(gres, [](const Units& units) { return units.indexes.empty(); });
}

uint64_t Resources::count(const Gres& wanted) const {
  uint64_t sum = 0;
  for (const Units& units : gres) {
    sum += units.answer(wanted) ? units.indexes.size() : 0;
  }
  return sum;
}

IndexSet Resources::gpus() const {
  IndexSet all;
  for (const Units& units : gres) {
    all = units.name == kGpu ? all | units.indexes : all;
  }
  return all;
}

std::vector<Gres> Resources::gresCounts() const {
  std::vector<Gres> counts(gres.size());
  std::ranges::transform(gres, counts.begin(),
                         [](const Units& units) { return Gres{units.name, units.type, units.indexes.size()}; });
  return counts;
}

bool Shape::isSound() const {
  constexpr size_t kTextLimit = 65536;
  return std::max({minNodes, maxNodes, tasks, tasksPerNode, cpusPerTask, minCpus, gpus, gpusPerTask, cpusPerGpu,
                   tasksPerSocket}) <= kCountLimit &&
         std::max({memoryPerNode.value_or(0), memoryPerCpu, memoryPerGpu}) <= kMemoryLimit && gres.size() <= 64 &&
         std::ranges::all_of(gres, [](const Gres& each) { return each.count <= kCountLimit; }) &&
         constraint.size() <= 1024 && requiredNodes.size() + excludedNodes.size() <= kTextLimit;
}

uint64_t Shape::fewestNodes() const {
  return std::max({minNodes, uint64_t{1}, tasksPerNode == 0 ? 0 : (tasks + tasksPerNode - 1) / tasksPerNode});
}

uint64_t Shape::taskCount() const { return tasks > 0 ? tasks : fewestNodes() * std::max<uint64_t>(tasksPerNode, 1); }

uint64_t Shape::cpuCount() const {
  return std::max((overcommits ? fewestNodes() : taskCount()) * std::max<uint64_t>(cpusPerTask, 1),
                  fewestNodes() * minCpus);
}

uint64_t Shape::gpuCount() const {
  return gpus + (gpusPerTask * taskCount()) +
         (Resources::numbered(0, 0, gres).count({std::string(kGpu)}) * fewestNodes());
}

std::string nodeListOf(const std::vector<Share>& shares) {
  std::vector<std::string> names(shares.size());
  std::ranges::transform(shares, names.begin(), &Share::node);
  return names.size() == 1 ? names[0] : compressHosts(names);
}

bool satisfies(const std::vector<std::string>& features, std::string_view constraint) {
  Constraint reader{features, constraint};
  const bool holds = constraint.empty() || reader.expression(0);
  if (!reader.isSound || !reader.rest.empty()) {
    throw Error("Invalid feature specification: Berth takes names joined by &, | and parentheses, not '{:.80}'",
                printable(constraint));
  }
  return holds;
}

}  // namespace berth

#include "daemons/commands/pbs/resources.hpp"

#include <algorithm>

#include "common/text.hpp"
#include "daemons/commands/foreign/foreign.hpp"
#include "daemons/commands/foreign/submission.hpp"
#include "daemons/model/host_list.hpp"

namespace berth::commands {
namespace {

constexpr auto kUnhonoured =
    std::to_array<std::string_view>({"ngpus", "gpus", "cput", "pcput", "vmem", "pvmem", "file", "nice", "arch", "aoe",
                                     "eoe", "mppwidth", "mppnppn", "mppdepth"});

uint64_t dividedUp(uint64_t whole, uint64_t parts) { return (whole + parts - 1) / parts; }

// So many alike chunks, or nodes in Torque's form, some of them on named nodes.
struct Chunks {
  uint64_t count = 0;
  Written wants;
  Words nodes;
  bool repeatsNode = false;  // all of them are on the one that is named

  // A job has one shape, so the parts of the sum may differ only in their nodes.
  static Chunks parse(const std::string& resource, const std::string& sum) {
    Chunks all;
    for (const std::string& part : splitFields(sum, '+')) {
      if (!all.add(part, resource == "nodes")) {
        refuse(fmt::format("{}={}", resource, sum), "its parts have to be alike, but for their hosts");
      }
    }
    std::ranges::sort(all.nodes);
    const auto repeats = std::ranges::unique(all.nodes);
    all.repeatsNode = all.repeatsNode || !repeats.empty();
    all.nodes.erase(repeats.begin(), repeats.end());
    if (all.repeatsNode && (all.nodes.size() > 1 || resource == "nodes" || sum.contains('+'))) {
      refuse(fmt::format("{}={}", resource, sum), "name each host once");
    }
    return all;
  }

  // Returns whether it is like the others.
  bool add(const std::string& part, bool mayStartWithHost) {
    const Words items = split(part, ':');
    const bool isCounted = !items.empty() && isNumber(items[0]);
    const bool isNamed = !items.empty() && !isCounted && mayStartWithHost;
    const uint64_t more = isCounted ? parsePositive(items[0]) : 1;
    const size_t namedBefore = nodes.size();
    Written own;
    for (const std::string& item : std::span(items).subspan(isCounted || isNamed ? 1 : 0)) {
      const auto [key, value, _] = Assignment::of(item);
      (key == "host" || key == "vnode" ? nodes.emplace_back() : own[key]) = value;
    }
    if (isNamed) {
      nodes.push_back(items[0]);
    }
    const bool isAlike = !items.empty() && (count == 0 || own == wants);
    wants = std::move(own);
    count += more;
    repeatsNode = repeatsNode || (more > 1 && nodes.size() > namedBefore);
    return isAlike;
  }

  std::optional<std::string> take(const std::string& key) {
    auto entry = wants.extract(key);
    return entry ? std::optional(std::move(entry.mapped())) : std::nullopt;
  }
};

// Any other resource is a feature or, if it has a count, a generic resource.
void addOthers(Shape& shape, const Chunks& chunks) {
  for (const auto& [key, value] : chunks.wants) {
    const std::string word = toLower(value);
    if (std::ranges::contains(kUnhonoured, key) || word == "false" || key == "PBScraynid" || key == "PBScrayorder") {
      refuse(fmt::format("{}={}", key, value), "it can ask for hosts, vnodes, features and generic resources");
    }
    if (isNumber(value) && key != "PBScrayseg") {
      shape.gres.append_range(parseGres(fmt::format("{}:{}", key, value)));
    } else {
      requireFeature(shape, value.empty() || word == "true" ? key : fmt::format("{}={}", key, value));
    }
  }
}

// A chunk becomes a task, since neither is ever divided between nodes.
uint64_t applySelect(Shape& shape, Chunks chunks) {
  const uint64_t cpus = parsePositive(chunks.take("ncpus").value_or("1"));
  const uint64_t ranks = std::max<uint64_t>(parseCount(chunks.take("mpiprocs").value_or("1")), 1);
  if (ranks > cpus) {
    refuse("more mpiprocs than ncpus");
  }
  shape.tasks = chunks.count;
  shape.cpusPerTask = cpus;
  shape.ranksPerTask = ranks;
  if (const std::optional<std::string> memory = chunks.take("mem"); memory && chunks.count == 1) {
    shape.memoryPerNode = parsePbsSize(*memory);
  } else if (memory) {
    shape.memoryPerCpu = dividedUp(parsePbsSize(*memory), cpus);
  }
  shape.gpuType = toLower(chunks.take("accelerator_model").value_or(""));
  shape.gpusPerTask = parseYesNo(chunks.take("accelerator").value_or("no")) || !shape.gpuType.empty() ? 1 : 0;
  for (const char* name : {"naccelerators", "ngpus"}) {
    shape.gpusPerTask = std::max(shape.gpusPerTask, parseCount(chunks.take(name).value_or("0")));
  }
  const std::optional<std::string> threads = chunks.take("ompthreads");
  addOthers(shape, chunks);
  shape.requiredNodes = compressHosts(chunks.nodes);
  shape.minNodes = shape.maxNodes = chunks.repeatsNode ? 1 : 0;
  shape.tasksPerNode = !shape.gres.empty() && !chunks.repeatsNode ? 1 : 0;  // which count for each node
  for (Gres& gres : shape.gres) {
    gres.count *= chunks.repeatsNode ? chunks.count : 1;
  }
  return threads ? parsePositive(*threads) : cpus / ranks;
}

// As under Maui's EXACTNODE, no two are on one node.
void applyNodes(Shape& shape, Chunks chunks) {
  shape.minNodes = shape.maxNodes = chunks.count;
  shape.tasksPerNode = parsePositive(chunks.take("ppn").value_or("1"));
  shape.gres = parseGres("gpu:" + chunks.take("gpus").value_or("0"));
  shape.requiredNodes = compressHosts(chunks.nodes);
  addOthers(shape, chunks);
}

void applyPlace(Shape& shape, const std::string& place) {
  for (const std::string& word : split(toLower(place), ':')) {
    if (word == "pack" && shape.maxNodes <= 1) {
      if (shape.tasksPerNode == 1 && shape.tasks > 1) {
        std::ranges::for_each(shape.gres, [&](Gres& gres) { gres.count *= shape.tasks; });
        shape.tasksPerNode = 0;
      }
      shape.minNodes = shape.maxNodes = 1;
    } else if (word == "scatter" || word == "vscatter") {
      shape.tasksPerNode = shape.tasks > 0 ? 1 : shape.tasksPerNode;
    } else if (word == "excl" || word == "exclhost") {
      shape.isExclusive = true;
    } else if (word != "free" && word != "shared") {
      refuse("place=" + word);
    }
  }
}

// A resource that is of the whole job, and no part of its chunks.
void applyToJob(Submit& job, const std::string& key, const std::string& value) {
  Shape& shape = job.request.shape;
  if (key == "walltime") {
    job.timeLimit = parseColonTime(value.substr(0, value.find('.')));
  } else if (key == "pmem" && !shape.asksForMemory()) {
    shape.memoryPerCpu = parsePbsSize(value);
  } else if (key == "feature") {
    requireFeature(shape, "(" + replaceAll(value, ":", "&") + ")");
  } else if (key == "qos") {
    job.request.qos = value;
  } else if (key == "advres") {
    job.request.reservation = value;
  } else if (isNumber(value) && key != "pmem" && !std::ranges::contains(kUnhonoured, key)) {
    job.request.licenses.append_range(parseLicenses(fmt::format("{}:{}", key, value)));
  } else {
    refuse(fmt::format("{}={}", key, value), key.ends_with("gpus") ? "put it in select or nodes" : "");
  }
}

}  // namespace

Megabytes parsePbsSize(std::string_view text) {
  const std::string word = toLower(text);
  const size_t end = std::min(word.find_first_not_of("0123456789"), word.size());
  const std::string unit = word.substr(end);
  const Words units = {"", "k", "m", "g", "t"};
  const auto found =
      std::ranges::find(units, unit.ends_with('b') || unit.ends_with('w') ? unit.substr(0, unit.size() - 1) : unit);
  const std::optional<uint64_t> number = parseNumber(word.substr(0, end));
  const auto shift = static_cast<unsigned>((10 * (found - units.begin())) + (unit.ends_with('w') ? 3 : 0));
  if (!number || *number == 0 || found == units.end() || *number > (kMemoryLimit << 20) >> shift) {
    throw Error("'{:.80}' is not a size; write it as in 512mb or 4gb", printable(text));
  }
  return dividedUp(*number << shift, uint64_t{1} << 20);
}

void PbsResources::add(std::string_view list) {
  for (const std::string& item : split(list, ',')) {
    const auto [key, value, _] = Assignment::of(trim(item));
    if (value.empty()) {
      throw Error("'{:.80}' is not RESOURCE=VALUE", printable(item));
    }
    values_[key] = value;
  }
}

uint64_t PbsResources::applyTo(Submit& job) const {
  Shape& shape = job.request.shape;
  Chunks rest{1, values_};
  const std::optional<std::string> select = rest.take("select");
  const std::optional<std::string> nodes = rest.take("nodes");
  const std::optional<std::string> processors = rest.take("procs");
  if ((select && (nodes || processors || rest.wants.contains("ncpus") || rest.wants.contains("mem"))) ||
      (nodes && (processors || rest.wants.contains("ncpus")))) {
    throw Error("give one of select, nodes, procs and ncpus; with select, mem goes in each chunk");
  }
  uint64_t threads = 1;
  if (nodes) {
    applyNodes(shape, Chunks::parse("nodes", *nodes));
  } else if (processors) {
    shape.tasks = parsePositive(*processors);
  } else {
    std::string chunk = "1";
    for (const char* key : {"ncpus", "ngpus", "mem", "host", "vnode"}) {
      const std::optional<std::string> value = select ? std::nullopt : rest.take(key);
      chunk += value ? fmt::format(":{}={}", key, *value) : "";
    }
    threads = applySelect(shape, Chunks::parse("select", select.value_or(chunk)));
  }
  applyPlace(shape, rest.take("place").value_or(""));
  if (const std::optional<std::string> memory = rest.take("mem"); memory && nodes) {
    shape.memoryPerNode = dividedUp(parsePbsSize(*memory), shape.minNodes);
  } else if (memory) {
    shape.memoryPerCpu = dividedUp(parsePbsSize(*memory), shape.tasks);
  }
  for (const auto& [key, value] : rest.wants) {
    applyToJob(job, key, value);
  }
  return threads;
}

}  // namespace berth::commands

// The roles in which an inventory plugin runs.
#include <sys/resource.h>
#include <unistd.h>

#include "common/error.hpp"
#include "common/process.hpp"
#include "common/text.hpp"
#include "daemons/plugins/runner/library.hpp"
#include "daemons/plugins/runner/roles.hpp"
#include "daemons/wire/plugin_messages.hpp"

namespace berth::plugins {
namespace {

// Of any file that the plugin or its client writes, and so of a reply.
constexpr rlim_t kFileLimit = rlim_t{1} << 30;

MachineTask readTask() {
  const rlimit size{kFileLimit, kFileLimit};
  ::setrlimit(RLIMIT_FSIZE, &size);
  return decode<MachineTask>(capturedText(File::duplicate(STDIN_FILENO, "the task")));
}

// As in 12.0.5f3a9c01: the job, its restarts, and the cluster's mark.
std::string nameOf(const Attempt& attempt, const std::string& mark) {
  return fmt::format("{}.{}.{}", attempt.job, attempt.restarts, mark);
}

struct Collector {
  std::string mark;
  Inventory inventory;
  InventoryBuilder builder{inventory};

  static void takeMachine(void* sink, const char* name, const char* protocol) {
    static_cast<Collector*>(sink)->inventory.machine = orEmpty(name);
    static_cast<Collector*>(sink)->inventory.protocol = orEmpty(protocol).substr(0, 20);
  }

  static void takeNode(void* sink, const berth_node* node) {
    NodeKind kind;
    for (const berth_segment& segment : std::span(node->segments, node->segment_count)) {
      kind.segments.push_back(
          {segment.cpus, segment.kilobytes, {segment.labels, segment.labels + segment.label_count}});
    }
    for (const char* model : std::span(node->accelerators, node->accelerator_count)) {
      const auto known = std::ranges::find(kind.accelerators, model, &Gres::type);
      ++(known != kind.accelerators.end() ? *known : kind.accelerators.emplace_back(std::string(kGpu), model)).count;
    }
    static_cast<Collector*>(sink)->builder.add(node->id, kind, printable(orEmpty(node->outage)).substr(0, 200));
  }

  static void takeClaim(void* sink, uint64_t id, const char* job) {
    Collector& self = *static_cast<Collector*>(sink);
    Words parts = splitFields(orEmpty(job), '.');
    parts.resize(2);
    const Attempt attempt{parseNumber(parts[0]).value_or(0), static_cast<uint32_t>(parseNumber(parts[1]).value_or(0))};
    if (orEmpty(job) == nameOf(attempt, self.mark)) {
      self.inventory.claims.push_back({id, attempt});
    }
  }
};

using Call = const char* (*)(berth_claim*);

// Returns false if it is worth trying again. The reason is then on record, in case this process is killed.
bool attempt(Call call, berth_claim& claim) {
  claim.is_transient = 0;
  const char* problem = call(&claim);
  if (problem == nullptr || claim.is_transient == 0) {
    require(problem);
    return true;
  }
  std::fprintf(stderr, "%s\n", printable(problem).c_str());
  return false;
}

template <typename Try>
void persist(Try once) {
  for (useconds_t pause = 50'000; !once(); pause = std::min<useconds_t>(2 * pause, 2'000'000)) {
    ::usleep(pause);
  }
}

}  // namespace

void takeInventory() {
  const MachineTask task = readTask();
  Collector collector{task.access.mark};
  const berth_survey survey{&collector, Collector::takeMachine, Collector::takeNode, Collector::takeClaim};
  require(load(task.access.plugin).read_inventory(task.access.client.c_str(), &survey));
  collector.inventory.check();
  File::adopt(STDOUT_FILENO, "the inventory").write(encode(collector.inventory));
}

void makeClaim() {
  const MachineTask task = readTask();
  const struct berth_plugin& plugin = load(task.access.plugin);
  const std::string job = nameOf(task.attempt, task.access.mark);
  std::vector<berth_place> places;
  places.reserve(task.places.size());
  for (const Place& place : task.places) {
    places.push_back({place.node, place.cpus, place.segments});
  }
  berth_claim claim{task.access.client.c_str(),
                    task.protocol.c_str(),
                    task.user.c_str(),
                    job.c_str(),
                    places.data(),
                    places.size(),
                    task.session};
  persist([&] { return attempt(plugin.reserve, claim); });
  File::duplicate(STDOUT_FILENO, "the claim").write(std::to_string(claim.id));
  persist([&] { return attempt(plugin.confirm, claim); });
}

// One that fails holds up no other.
void releaseClaims() {
  MachineTask task = readTask();
  const struct berth_plugin& plugin = load(task.access.plugin);
  std::string failure;
  persist([&] {
    std::erase_if(task.claims, [&](uint64_t id) {
      berth_claim claim{
          .client = task.access.client.c_str(), .protocol = task.protocol.c_str(), .session = task.session, .id = id};
      try {
        return attempt(plugin.release, claim);
      } catch (const Error& error) {
        failure = error.what();
        return true;
      }
    });
    return task.claims.empty();
  });
  require(failure.empty() ? nullptr : failure.c_str());
}

}  // namespace berth::plugins

#include "daemons/controller/core/core.hpp"
#include "daemons/store/store.hpp"
#include "daemons/wire/frames.hpp"
#include "daemons/wire/streams.hpp"
#include "tests/fuzz/fuzzer.hpp"

namespace {

using namespace berth;
using namespace berth::controller;

Config config() {
  return Config::parse(
      "NodeName=n[1-2] CPUs=4 RealMemory=9 Gres=gpu:2\nPartitionName=p Nodes=ALL\nMaxArraySize=99 Licenses=l:2\n"
      "PartitionName=q Nodes=ALL PriorityTier=2\nPreemptMode=SUSPEND\nQOSName=hi Preempt=normal MaxJobs=1",
      "");
}

void deliver(Cluster& cluster, char kind, std::string_view bytes) {
  if (kind % 4 == 0) {
    onCall(cluster, 1, {}, decode<Call>(bytes).body);
  } else if (kind % 4 == 1) {
    onNodeMessage(cluster, cluster.nodes[0], decode<Upward>(bytes));
  } else if (kind % 4 == 2) {
    promise(decode<Downward>(encode(decode<Downward>(bytes))).index() == decode<Downward>(bytes).index());
  } else {
    decode<StreamMessage>(bytes);
  }
}

}  // namespace

// Frames, each with a byte for its kind, go to a controller that has jobs. Whatever it accepts, it has to read back.
void fuzz(const std::string& input) {
  Store store(openSqlite(":memory:"));
  const std::unique_ptr<Cluster> cluster = restore(config(), store, {1000, 1}, 0);
  for (Node& node : cluster->nodes) {
    onNodeMessage(*cluster, node, Registration{"first", {4, 1, 4, 1, 9, {{"gpu", "", 2}}}});
  }
  onCall(*cluster, 1, {}, Submit{.token = "a", .request = {.shape = {.minNodes = 2}}});
  onCall(*cluster, 2, {}, Submit{.token = "b", .request = {.isBatch = true}, .array = ArrayPart::parse("0-9%2")});
  FrameReader reader(kCallLimit);
  reader.add(input);
  while (const std::optional<std::string_view> frame = reader.next()) {
    settle(*cluster);
    deliver(*cluster, frame->empty() ? '\0' : frame->front(), frame->substr(frame->empty() ? 0 : 1));
  }
  settle(*cluster);
  const std::unique_ptr<Cluster> restored = restore(config(), store, {1000, 1}, 0);
  promise(restored->jobs.size() == cluster->jobs.size() && restored->actions.warnings.empty());
}

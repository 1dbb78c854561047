#include "daemons/agent/lanes.hpp"

#include <unistd.h>

#include "common/error.hpp"
#include "common/text.hpp"
#include "daemons/agent/step/cgroup.hpp"
#include "daemons/agent/step/node_environment.hpp"
#include "daemons/host/daemon.hpp"
#include "daemons/host/log.hpp"

namespace berth::agent {

Lanes::Lane::Lane(Lanes& lanes, Key segment)
    : pool(lanes.folderOf(segment),
           {[this](KeeperId keeper, const Holding& holding) { roster.onHolding(keeper, holding); },
            [&lanes, segment](KeeperId keeper, bool wasIdle) { lanes.onKeeperGone(segment, keeper, wasIdle); }}),
      roster(pool, [&lanes, segment](Holding holding) {
        holding.segment = segment;
        lanes.report_(holding);
      }) {
  for (const auto& [keeper, attempt] : pool.recover()) {
    roster.adopt(keeper, attempt);
  }
}

Lanes::Lanes(fs::path folder, const HostHardware& host, KeeperSetup place, std::function<void(const Holding&)> report)
    : folder_(std::move(folder)), host_(host), setup_(std::move(place)), report_(std::move(report)) {
  laneOf(std::nullopt);
  for (uint32_t segment = 0; segment < NodeKind::kSegmentLimit; ++segment) {
    if (fs::exists(folderOf(segment))) {
      laneOf(segment);
    }
  }
}

fs::path Lanes::folderOf(Key segment) const { return segment ? folder_ / fmt::format("numa{}", *segment) : folder_; }

KeeperSetup Lanes::setupOf(Key segment) const {
  KeeperSetup setup = setup_;
  if (segment) {
    setup.node = nameOfSegment(setup.node, *segment);
  }
  if (segment && *segment < host_.numaNodes.size() && !setup.cpus.empty()) {
    setup.cpus = host_.numaNodes[*segment].cpus;
    setup.numaNodes = host_.numaNodes[*segment].memories;
  }
  return setup;
}

Lanes::Lane& Lanes::laneOf(Key segment) {
  if (!lanes_.contains(segment)) {
    makeOwnFolder(folderOf(segment), 0700);
    Lane& lane = lanes_.try_emplace(segment, *this, segment).first->second;
    if (isSetUp_) {
      lane.pool.setUp(setupOf(segment));
    }
  }
  return lanes_.at(segment);
}

void Lanes::setUp(KeeperSetup setup) {
  setup_ = std::move(setup);
  isSetUp_ = true;
  for (auto& [segment, lane] : lanes_) {
    lane.pool.setUp(setupOf(segment));
  }
}

std::vector<Holding> Lanes::holdings() const {
  std::vector<Holding> all;
  for (const auto& [segment, lane] : lanes_) {
    for (Holding& holding : lane.roster.holdings()) {
      holding.segment = segment;
      all.push_back(std::move(holding));
    }
  }
  return all;
}

// The report leaves only after this returns.
void Lanes::onKeeperGone(Key segment, KeeperId keeper, bool wasIdle) {
  Lane& lane = lanes_.at(segment);
  if (const std::optional<Attempt> orphan = lane.roster.onKeeperGone(keeper, wasIdle)) {
    log::warning("the berth-step process of job {} has died; killing what is left of the job", orphan->job);
    const KeeperSetup setup = setupOf(segment);
    const std::string script = step::attemptMark(setup, *orphan);
    killMarked(fmt::format("{}={}", kAttemptVariable, script), lane.pool.sessionOf(keeper));
    step::removeCgroup(setup.cgroupRoot, step::attemptName(setup.node, *orphan));
    step::removeScript(script);
    step::removeSharedMemory(script);
  }
}

}  // namespace berth::agent

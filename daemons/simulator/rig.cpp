#include "daemons/simulator/rig.hpp"

#include "common/error.hpp"

namespace berth::simulator {
namespace {

// For a node whose line gives none.
constexpr Megabytes kAmpleMemory = kMemoryLimit / 2;

controller::Now nowAt(Time time) { return {time, static_cast<double>(time)}; }

}  // namespace

Rig::Rig(Config config, Records& records, Time start, Hooks hooks)
    : records_(records),
      hooks_(std::move(hooks)),
      cluster_(controller::restore(std::move(config), records, nowAt(start), 0)) {
  connect();
}

void Rig::connect() {
  for (controller::Node& node : cluster_->nodes) {
    Registration registration{"simulated", cluster_->config->nodes[cluster_->indexOf(node)].hardware};
    if (registration.hardware.cpus == 0) {
      throw Error("there is no agent to find the size of {}; give its NodeName line CPUs", node.record.name);
    }
    registration.hardware.memory = registration.hardware.memory == 0 ? kAmpleMemory : registration.hardware.memory;
    for (const auto& [id, share] : node.shares) {
      registration.holdings.push_back({cluster_->jobs.at(id).attempt()});
    }
    controller::onNodeMessage(*cluster_, node, registration);
  }
}

void Rig::restart(Config config) {
  const Time time = now();
  cluster_.reset();
  cluster_ = controller::restore(std::move(config), records_, nowAt(time), 0);
  connect();
}

Time Rig::nextEvent() const {
  return std::min(ends_.empty() ? kNever : ends_.top().first, controller::nextWallAlarm(*cluster_));
}

void Rig::advance(Time time) {
  controller::advance(*cluster_, nowAt(time));
  deliver();
}

void Rig::deliver() {
  while (!ends_.empty() && ends_.top().first <= now()) {
    const JobId id = ends_.top().second;
    const Job& job = cluster_->jobs.at(id);
    if (hooks_.onEnd) {
      hooks_.onEnd(job);
    }
    const Upward report = Holding{.attempt = job.attempt(),
                                  .phase = Holding::Phase::kOver,
                                  .cause = running_.extract(id).mapped().cause,
                                  .ranFor = static_cast<Seconds>(now() - job.run->start)};
    // The last report may destroy the job.
    for (size_t i = 0, left = job.run->shares.size(); left > 0; ++i, --left) {
      controller::onNodeMessage(*cluster_, *cluster_->findNode(job.run->shares[i].node), report);
    }
    dropOutdated();
  }
}

Reply Rig::call(const Caller& caller, const Call::Body& body) {
  controller::onCall(*cluster_, 1, caller, body);
  Reply reply = std::move(cluster_->actions.replies.back().second);
  cluster_->actions.replies.pop_back();
  return reply;
}

void Rig::setEnd(JobId id, Running& running, Time end) {
  running.end = end;
  if (end != kNever) {
    ends_.emplace(end, id);
  }
  dropOutdated();
}

void Rig::dropOutdated() {
  for (; !ends_.empty(); ends_.pop()) {
    if (const auto found = running_.find(ends_.top().second);
        found != running_.end() && found->second.end == ends_.top().first) {
      return;
    }
  }
}

// Each of a job's nodes gets the same order, and the first counts.
void Rig::obey(const Order& order) {
  const JobId id = order.attempt.job;
  if (const auto* launch = std::get_if<Launch>(&order.body); launch != nullptr && launch->payload) {
    const Job& job = cluster_->jobs.at(id);
    const Seconds needed = hooks_.onStart(job);
    const bool isTooLong = job.request->timeLimit != kUnlimited && needed > job.request->timeLimit;
    Running& running = running_[id] = {.cause = isTooLong ? Holding::Cause::kTimeLimit : Holding::Cause::kScriptEnded};
    setEnd(id, running, now() + static_cast<Time>(isTooLong ? job.request->timeLimit : needed));
  }
  const auto* pause = std::get_if<Pause>(&order.body);
  const auto found =
      pause != nullptr || std::holds_alternative<Terminate>(order.body) ? running_.find(id) : running_.end();
  if (found == running_.end() || found->second.cause == Holding::Cause::kTerminated ||
      cluster_->jobs.at(id).attempt() != order.attempt) {
    return;
  }
  Running& running = found->second;
  if (pause == nullptr) {
    running.cause = Holding::Cause::kTerminated;
    setEnd(id, running, now());
  } else if (pause->isPaused && running.end != kNever) {
    running.left = static_cast<Seconds>(running.end - now());
    setEnd(id, running, kNever);
  } else if (!pause->isPaused && running.end == kNever) {
    setEnd(id, running, now() + static_cast<Time>(running.left));
  }
}

bool Rig::round() {
  deliver();
  const controller::Actions actions = controller::settle(*cluster_);
  for (const auto& [node, order] : actions.orders) {
    obey(order);
  }
  if (hooks_.onRound) {
    hooks_.onRound();
  }
  return cluster_->hasMoreToStart || (!ends_.empty() && ends_.top().first <= now());
}

void Rig::settle() {
  while (round()) {
  }
}

}  // namespace berth::simulator

#include "daemons/controller/metrics.hpp"

#include <fmt/core.h>

#include <array>

#include "common/text.hpp"

namespace berth::controller {
namespace {

const char* stateOf(const Node& node) {
  if (!node.isConnected || node.record.isDown) {
    return "down";
  }
  if (node.record.closedBy != NodeRecord::Closer::kNobody) {
    return "drained";
  }
  return node.shares.empty() ? "idle" : "in_use";
}

}  // namespace

void Metrics::add(std::string_view type, std::string_view name, std::string_view help, std::string_view label,
                  const Series& series) {
  text_ += fmt::format("# HELP berth_{0} {1}\n# TYPE berth_{0} {2}\n", name, help, type);
  for (const auto& [key, value] : series) {
    const std::string quoted = replaceAll(replaceAll(printable(key), "\\", "\\\\"), "\"", "\\\"");
    text_ +=
        fmt::format("berth_{}{} {}\n", name, label.empty() ? "" : fmt::format("{{{}=\"{}\"}}", label, quoted), value);
  }
}

void Metrics::addCluster(const Cluster& cluster) {
  std::array<uint64_t, kJobStates> queued{};
  for (const auto& [id, job] : cluster.jobs) {
    queued.at(static_cast<size_t>(job.shownState())) += job.taskCount();
  }
  Series jobs;
  Series ended;
  for (size_t i = 0; i < kJobStates; ++i) {
    const auto state = static_cast<JobState>(i);
    const bool isQueued = state <= JobState::kCompleting || state == JobState::kSuspended;
    (isQueued ? jobs : ended)[toLower(nameOf(state))] =
        static_cast<double>(isQueued ? queued.at(i) : cluster.tally.ended.at(i));
  }
  gauge("jobs", "Jobs and array tasks in the queue.", "state", jobs);
  counter("jobs_submitted_total", "Jobs and array tasks accepted.", static_cast<double>(cluster.tally.submitted));
  counter("jobs_started_total", "Attempts started.", static_cast<double>(cluster.tally.started));
  add("counter", "jobs_ended_total", "Attempts ended.", "state", ended);

  Series nodes = {{"down", 0}, {"drained", 0}, {"idle", 0}, {"in_use", 0}};
  Series cpus = {{"allocated", 0}, {"idle", 0}, {"unavailable", 0}};
  for (const Node& node : cluster.nodes) {
    const std::string state = stateOf(node);
    const uint64_t used = cluster.scheduler->usedOn(cluster.indexOf(node)).cpus.size();
    ++nodes[state];
    cpus["allocated"] += static_cast<double>(used);
    cpus[state == "down" || state == "drained" ? "unavailable" : "idle"] +=
        static_cast<double>(node.hardware.cpus - std::min(used, node.hardware.cpus));
  }
  gauge("nodes", "Nodes.", "state", nodes);
  gauge("cpus", "The nodes' CPUs.", "state", cpus);
}

}  // namespace berth::controller

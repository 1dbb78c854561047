#include "daemons/commands/pbs/node_attributes.hpp"

#include "common/text.hpp"
#include "daemons/commands/foreign/foreign.hpp"
#include "daemons/commands/show/node_text.hpp"

namespace berth::commands {

PbsNodes::PbsNodes(Client& client) : cluster_(client.describeNodes()) {
  const Listing listing(client, {.states = {JobState::kRunning, JobState::kSuspended, JobState::kCompleting}}, false,
                        false);
  for (const JobRow& row : listing.rows) {
    const std::string id = pbsIdOf(*row.job, listing.cluster);
    for (const Share& share : row->run->shares) {
      for (const uint32_t cpu : share.isReleased ? std::vector<uint32_t>() : share.resources.cpus.list()) {
        jobs_[share.node].push_back(fmt::format("{}/{}", id, cpu));
      }
    }
    jobs_[row->run->login].push_back(id + "/0");
  }
  for (const NodeView& login : cluster_.logins) {
    logins_[login.machine].push_back(login.record.name);
  }
}

std::vector<const NodeView*> PbsNodes::named(const Words& names) const { return nodesNamed(cluster_, names); }

std::string PbsNodes::stateOf(const NodeView& node) {
  Words states;
  if (node.record.closedBy != NodeRecord::Closer::kNobody) {
    states.emplace_back("offline");
  }
  if (node.record.incarnation.empty()) {
    states.emplace_back("state-unknown");
  }
  if (!node.isConnected || node.record.isDown) {
    states.emplace_back("down");
  }
  if (node.machine.empty() && !node.used.cpus.empty() && node.used.cpus.size() >= node.hardware.cpus) {
    states.emplace_back(node.vnode && !node.vnode->machine.empty() ? "job-exclusive" : "job-busy");
  } else if (!node.busyReason.empty()) {
    states.emplace_back("busy");
  }
  return states.empty() ? "free" : join(states, ",");
}

std::string PbsNodes::commentOf(const NodeView& node) {
  Words parts = {reasonOf(node), node.refusal, node.comment == node.record.reason ? "" : node.comment};
  std::erase(parts, "");
  return join(parts, "; ");
}

PbsAttributes PbsNodes::attributesOf(const NodeView& node) const {
  PbsAttributes all;
  const auto add = [&](const std::string& name, const auto& value) {
    if (std::string text = fmt::format("{}", value); !text.empty()) {
      all.emplace_back(name, std::move(text));
    }
  };
  const auto offer = [&](const std::string& name, const auto& value) { add("resources_available." + name, value); };
  const auto listed = [](const std::map<std::string, Words>& lists, const std::string& key, const char* separator) {
    return lists.contains(key) ? join(lists.at(key), separator) : "";
  };
  const std::string& name = node.record.name;
  const Vnode place = node.vnode ? *node.vnode : Vnode{name};
  const bool isLogin = !node.machine.empty();
  add("Mom", place.machine.empty() ? place.host : listed(logins_, place.machine, ","));
  add("ntype", "PBS");
  add("state", stateOf(node));
  add("pcpus", node.record.detected.cpus);
  add("jobs", listed(jobs_, name, ", "));
  offer("host", place.host);
  offer("vnode", name);
  offer("mem", fmt::format("{}kb", isLogin ? 0 : node.hardware.memory << 10));
  offer("ncpus", isLogin ? 0 : node.hardware.cpus);
  if (isLogin) {
    offer("vntype", "cray_login");
    offer("PBScrayhost", node.machine);
  }
  if (!place.machine.empty()) {
    offer("PBScraynid", place.nodeId);
    offer("PBScrayorder", place.order);
  }
  for (const std::string& feature : isLogin ? Words() : node.features) {
    const auto [label, value, hasEquals] = Assignment::of(feature);
    offer(label, hasEquals ? value : "True");
  }
  std::map<std::string, uint64_t> counts;
  for (const Gres& gres : node.hardware.gres) {
    const char* gpus = place.machine.empty() ? "ngpus" : "naccelerators";
    counts[gres.name == kGpu ? gpus : gres.name] += gres.count;
    offer("accelerator_model", gres.name == kGpu ? gres.type : "");
  }
  for (const auto& [resource, count] : counts) {
    offer(resource, count);
  }
  add("resources_assigned.mem", fmt::format("{}kb", node.used.memory << 10));
  add("resources_assigned.ncpus", node.used.cpus.size());
  add("comment", commentOf(node));
  add("sharing", place.machine.empty() ? "default_shared" : "force_exclhost");
  return all;
}

void setOffline(Client& client, const Words& nodes, bool isOffline, const std::string& comment) {
  using Action = ChangeNodes::Action;
  client.ask<Done>(
      ChangeNodes{nodes, isOffline ? Action::kDrain : Action::kResume, comment.empty() ? "offline" : comment});
}

}  // namespace berth::commands

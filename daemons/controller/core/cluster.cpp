#include "daemons/controller/core/cluster.hpp"

#include <algorithm>

#include "common/error.hpp"

namespace berth::controller {

Node* Cluster::findNode(std::string_view name) {
  const std::optional<size_t> index = scheduler->findHost(name);
  return index ? &nodes[*index] : nullptr;
}

PartitionConfig* Cluster::findPartition(std::string_view name) const {
  const auto found = std::ranges::find(config->partitions, name, &PartitionConfig::name);
  return found == config->partitions.end() ? nullptr : &*found;
}

Records& Cluster::savedRecords() {
  for (const JobId id : std::exchange(unsaved, {})) {
    if (const Job* job = findJob(id)) {
      records.saveJob(*job);
    }
  }
  return records;
}

void Cluster::order(const std::string& node, const Job& job, Order::Body body) {
  if (const Node* known = findNode(node); known != nullptr && known->isConnected) {
    actions.orders.emplace_back(node, Order{job.attempt(), std::move(body)});
  }
}

Role roleOf(const Cluster& cluster, const Caller& caller) {
  const auto isCaller = [&](const std::string& name) {
    return name.starts_with('@') ? std::ranges::count(caller.groups, name.substr(1)) > 0 : name == caller.user.name;
  };
  if (caller.user.uid == 0 || caller.user.uid == cluster.ownUid ||
      std::ranges::any_of(cluster.settings().admins, isCaller)) {
    return Role::kAdmin;
  }
  return std::ranges::any_of(cluster.settings().operators, isCaller) ? Role::kOperator : Role::kUser;
}

void authorize(Cluster& cluster, const Caller& caller, Role needed, const std::string& deed) {
  if (roleOf(cluster, caller) < needed) {
    throw Error("Access/permission denied: only {} may {}",
                needed == Role::kAdmin ? "an admin" : "an operator or admin", deed);
  }
  cluster.actions.events.push_back(fmt::format("{} (uid {}) asks to {}", caller.user.name, caller.user.uid, deed));
}

void authorize(Cluster& cluster, const Caller& caller, const Job& job, std::string_view deed) {
  if (caller.user.uid != job.request->user.uid) {
    authorize(cluster, caller, Role::kOperator,
              fmt::format("{} job {} of {}", deed, job.label(), job.request->user.name));
  }
}

}  // namespace berth::controller

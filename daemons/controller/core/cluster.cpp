#include "daemons/controller/core/cluster.hpp"

#include <algorithm>

#include "common/error.hpp"

namespace berth::controller {

Node* Cluster::findNode(std::string_view name) {
  const std::optional<size_t> index = scheduler->findHost(name);
  return index ? &nodes[*index] : nullptr;
}

Node* Cluster::findNodeOrLogin(const std::string& name) {
  const auto login = logins.find(name);
  return login == logins.end() ? findNode(name) : &login->second;
}

std::vector<Node*> Cluster::nodesOf(const std::string& host) {
  if (Node* itself = findNodeOrLogin(host)) {
    return itself->config->vnode ? std::vector<Node*>() : std::vector{itself};
  }
  std::vector<Node*> parts = nodesOf(Vnode{host});
  std::erase_if(parts, [](const Node* part) { return part->config->isInMachine(); });
  return parts;
}

Node* Cluster::findHost(const std::string& host) {
  const std::vector<Node*> all = nodesOf(host);
  return all.empty() ? nullptr : all[0];
}

std::vector<Node*> Cluster::nodesOf(const Vnode& vnode) {
  std::vector<Node*> parts;
  for (const size_t index : config->nodesFor(vnode.host)) {
    if (nodes[index].host() == vnode.host) {
      parts.push_back(&nodes[index]);
    }
  }
  return parts;
}

Node* Cluster::keeperOf(const Job& job, const std::string& node) {
  if (!job.run || job.run->login.empty()) {
    return findNode(node);
  }
  const auto login = logins.find(job.run->login);
  return node == job.run->shares[0].node && login != logins.end() ? &login->second : nullptr;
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
  if (const Node* known = keeperOf(job, node); known != nullptr && known->isConnected) {
    order(*known, job.attempt(), std::move(body));
  }
}

void Cluster::order(const Node& node, const Attempt& attempt, Order::Body body) {
  const Box<Vnode>& vnode = node.config->vnode;
  actions.orders.emplace_back(node.host(), Order{attempt, std::move(body), vnode ? vnode->segment : std::nullopt});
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

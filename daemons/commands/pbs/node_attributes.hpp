#pragma once

#include "daemons/commands/client.hpp"
#include "daemons/commands/pbs/json_report.hpp"

namespace berth::commands {

// A cluster's vnodes and login hosts as PBS shows them.
class PbsNodes {
 public:
  explicit PbsNodes(Client& client);

  // A host's name stands for its vnodes, and no names for all. Throws for one that is unknown.
  [[nodiscard]] std::vector<const NodeView*> named(const Words& names) const;
  [[nodiscard]] PbsAttributes attributesOf(const NodeView& node) const;

  static std::string stateOf(const NodeView& node);
  static std::string commentOf(const NodeView& node);

 private:
  ClusterView cluster_;
  std::map<std::string, Words> jobs_;    // by node
  std::map<std::string, Words> logins_;  // by machine
};

void setOffline(Client& client, const Words& nodes, bool isOffline, const std::string& comment);

}  // namespace berth::commands

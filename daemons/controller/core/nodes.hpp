#pragma once

#include "daemons/controller/core/cluster.hpp"

// Whether nodes and partitions are in service.
namespace berth::controller {

constexpr std::string_view kNodeFacts = "node";
constexpr std::string_view kPartitionFacts = "partition";

// Tells the scheduler what has changed about a node.
void refresh(Cluster& cluster, Node& node);
// Opens or closes the node by its load thresholds.
void noteVitals(Cluster& cluster, Node& node, const Vitals& vitals);
void saveNode(Cluster& cluster, const Node& node);

// Its jobs go on, and it starts none.
void holdForPatching(Cluster& cluster, const std::string& host, bool holds);

// The cause is empty if there is none. A host that is shut out gets no new job.
void noteRefusal(Cluster& cluster, const std::string& host, const std::string& cause, bool shutsOut);
// Drains the node, unless it is closed for a stronger cause.
void closeNode(Cluster& cluster, Node& node, NodeRecord::Closer closer, const std::string& reason);
void loseJobsOn(Cluster& cluster, Node& node, const std::string& why);
void checkSilence(Cluster& cluster, const std::string& name);

Done changeNodes(Cluster& cluster, const Caller& caller, const ChangeNodes& change);
Done changePartition(Cluster& cluster, const Caller& caller, const ChangePartition& change);

}  // namespace berth::controller

#pragma once

#include "daemons/agent/hardware.hpp"
#include "daemons/agent/health.hpp"
#include "daemons/agent/keeper_pool.hpp"
#include "daemons/agent/uplink.hpp"
#include "daemons/host/daemon.hpp"
#include "daemons/wire/local_server.hpp"

namespace berth::agent {

struct AgentPlaces {
  fs::path spool;
  fs::path socket;
  fs::path log;
};

// The host's own file, which it need not have.
Settings loadLocalSettings(const fs::path& configFile);

// Joins the controller's link to the node's keepers and to its commands.
class Agent {
 public:
  Agent(DaemonOptions options, AgentPlaces places);

  // Its keepers then end their jobs, since no agent can find them.
  void abandonJobs() const;

 private:
  void onDownward(const Downward& message);
  void onWelcome(const Welcome& welcome);
  void onHealth(const std::string& problem);
  void onKeeperGone(KeeperId keeper, bool wasIdle);

  DaemonOptions options_;
  AgentPlaces places_;
  Settings local_;
  Inventory inventory_;
  std::string incarnation_;
  std::string cgroupRoot_;
  std::string programProblem_;
  bool isRegistered_ = false;
  bool isWelcome_ = false;

  Uplink uplink_;
  KeeperPool pool_;
  Roster roster_;
  HealthCheck health_{[this](const std::string& problem) { onHealth(problem); }};
  LocalServer commands_;
};

}  // namespace berth::agent

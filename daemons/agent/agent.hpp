#pragma once

#include "daemons/agent/gathering.hpp"
#include "daemons/agent/hardware.hpp"
#include "daemons/agent/health.hpp"
#include "daemons/agent/lanes.hpp"
#include "daemons/agent/surveyor.hpp"
#include "daemons/patching/renewal.hpp"
#include "daemons/wire/relay.hpp"

namespace berth::agent {

struct AgentPlaces {
  fs::path spool;
  fs::path socket;
  fs::path log;
};

// Joins the controller's link to the node's keepers and to its commands.
class Agent {
 public:
  Agent(DaemonOptions options, AgentPlaces places, patching::Renewal& renewal);

  // Its keepers then end their jobs, since no agent can find them.
  void abandonJobs() const;

 private:
  void onDownward(const Downward& message);
  void onWelcome(const Welcome& welcome);
  void startPatcher(const std::string& member) const;
  void sendVitals();
  void onHealth(const std::string& problem);
  void onHolding(const Holding& holding);
  void onInventory(const Inventory& inventory);
  [[nodiscard]] Offering offering() const;
  void registerIfReady();
  void restart();

  DaemonOptions options_;
  AgentPlaces places_;
  patching::Renewal& renewal_;
  Settings local_;
  HostHardware host_;
  std::string incarnation_;
  std::string cgroupRoot_;
  std::string programProblem_;
  std::optional<std::string> health_;  // since the last welcome
  Offering offered_;
  bool isRegistered_ = false;
  bool isWelcome_ = false;

  Uplink uplink_;
  Lanes lanes_;
  Surveyor surveyor_{[this](const Inventory& inventory) { onInventory(inventory); }};
  loop::Timer restarting_{[this] { restart(); }};
  HealthCheck healthCheck_{[this](const std::string& problem) { onHealth(problem); }};
  Gathering gathering_;
  Relay commands_;
};

}  // namespace berth::agent

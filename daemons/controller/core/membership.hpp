#pragma once

#include "daemons/wire/orders.hpp"

// What the controller knows of nodes beside berth.conf, and the configuration that comes of both.
namespace berth::controller {

// Of a host or a vnode.
struct MemberEntry {
  enum class Presence : uint8_t { kAsConfigured, kCreated, kDeleted };
  // What admins have done.
  Presence presence = Presence::kAsConfigured;
  Words settings;
  std::string comment;
  std::optional<bool> chosenPerNuma;  // while the agent's own setting is otherwise
  // What its agent last said.
  Offering offering;
  Hardware hardware;
  std::string seenMachine;
  std::string protocol;
  // What is in effect.
  bool isSplit = false;
  std::string machine;
  BERTH_FIELDS(presence, settings, comment, chosenPerNuma, offering, hardware, seenMachine, protocol, isSplit, machine)

  [[nodiscard]] bool wantsPerNuma() const { return chosenPerNuma.value_or(offering.isPerNuma); }
  // Whether it has run jobs itself, or has offered to.
  [[nodiscard]] bool isOrdinary() const { return hardware.cpus > 0 && !offering.isLogin; }
};

struct MachineRecord {
  Inventory inventory;  // the last good one
  bool isPerNuma = false;
  std::string version;  // that its login hosts have to have
  BERTH_FIELDS(inventory, isPerNuma, version)
};

struct Membership {
  std::map<std::string, MemberEntry> entries;
  std::map<std::string, MachineRecord> machines;

  // A blank one if there is none.
  [[nodiscard]] const MemberEntry& of(const std::string& name) const;

  // A host's vnodes take its place in partitions, licences and reservations, and the options of its NodeName line.
  [[nodiscard]] Config layOut(const Config& configured, Words& warnings) const;
};

// Key=Value, Features+=A or Features-=A.
void applyNodeSetting(NodeConfig& node, const std::string& setting);

}  // namespace berth::controller

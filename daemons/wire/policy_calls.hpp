#pragma once

#include "daemons/model/config.hpp"
#include "daemons/model/job_id.hpp"

// The calls about scheduling policy, and their replies. calls.hpp has the others.
namespace berth {

// All of the changes are made, or none.
struct ChangeParties {
  enum class Action : uint8_t { kAdd, kModify, kDelete };

  Action action = Action::kAdd;
  std::vector<PartyEntry> entries;
  BERTH_FIELDS(action, entries)

  [[nodiscard]] bool isSound() const { return entries.size() <= 1000; }
};

struct ChangeReservation {
  enum class Action : uint8_t { kCreate, kUpdate, kDelete };

  Action action = Action::kCreate;
  std::string name;
  Words settings;  // each Key=Value
  BERTH_FIELDS(action, name, settings)
};

struct Explain {
  Selector job;
  BERTH_FIELDS(job)
};

struct DescribePolicy {
  enum class Part : uint8_t { kParties, kReservations, kLicenses, kShares };

  Part part = Part::kParties;
  BERTH_FIELDS(part)
};

struct ReservationView {
  Reservation reservation;
  Window next;  // or the present one
  bool isActive = false;
  uint64_t cpus = 0;
  BERTH_FIELDS(reservation, next, isActive, cpus)
};

struct LicenseView {
  LicenseConfig license;
  int64_t free = 0;
  BERTH_FIELDS(license, free)
};

// Targets and fractions are in millionths.
struct ShareView {
  PartyKind kind = PartyKind::kUser;
  std::string name;
  Words accounts;
  uint64_t shares = 0;
  std::optional<uint64_t> target;
  FairShareTarget::Bound bound = FairShareTarget::Bound::kNone;
  uint64_t usage = 0;  // in decayed CPU seconds
  uint64_t fraction = 0;
  int64_t priority = 0;
  std::vector<UsageRecord::Part> windows;
  BERTH_FIELDS(kind, name, accounts, shares, target, bound, usage, fraction, priority, windows)

  [[nodiscard]] bool isSound() const { return kind <= PartyKind::kQos; }
};

struct PolicyView {
  std::vector<PartyEntry> parties;
  std::vector<ReservationView> reservations;
  std::vector<LicenseView> licenses;
  std::vector<ShareView> shares;
  BERTH_FIELDS(parties, reservations, licenses, shares)
};

}  // namespace berth

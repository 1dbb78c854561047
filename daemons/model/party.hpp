#pragma once

#include <array>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "daemons/model/encoding.hpp"
#include "daemons/model/units.hpp"

// Users, groups, accounts and QOS, which all have priorities and limits. party_options.cpp says what each member means.
namespace berth {

using Words = std::vector<std::string>;
// Values by their options' main names.
using Written = std::map<std::string, std::string>;

enum class PartyKind : uint8_t { kUser, kGroup, kAccount, kQos };
constexpr std::array<std::string_view, 4> kPartyKinds = {"user", "group", "account", "QOS"};
inline std::string_view nameOf(PartyKind kind) { return kPartyKinds.at(static_cast<size_t>(kind)); }

// Its settings hold for every party of its kind that does not have its own.
constexpr std::string_view kDefaultParty = "DEFAULT";
// It always exists.
constexpr std::string_view kNormalQos = "normal";

// What a limit counts.
enum Measure : uint8_t { kSubmitted, kJobs, kCpus, kGpus };
constexpr std::array<Measure, 4> kMeasures = {kSubmitted, kJobs, kCpus, kGpus};
using Quota = std::array<std::optional<uint64_t>, kMeasures.size()>;

enum class PreemptMode : uint8_t { kUnset, kOff, kCancel, kRequeue, kSuspend };

PreemptMode parsePreemptMode(std::string_view text);
std::string_view nameOf(PreemptMode mode);

// The part of all usage that a party should have.
struct FairShareTarget {
  enum class Bound : uint8_t { kNone, kFloor, kCeiling };

  double percent = 0;
  Bound bound = Bound::kNone;
};

struct Party {
  std::string name;
  int32_t priority = 0;
  Quota total;
  Quota eachUser;
  Quota eachJob;
  Seconds maxWall = kUnlimited;

  std::optional<FairShareTarget> target;
  uint64_t shares = 0;
  Words allowedQos;
  std::string defaultQos;

  Words accounts;
  std::string defaultAccount;

  double expansionTarget = 0;
  std::array<bool, kMeasures.size()> exemptions{};
  Words preempts;
  PreemptMode preemptMode = PreemptMode::kUnset;
  Seconds graceTime = 0;

  std::string description;
};

// A party's settings, on their way or in the database.
struct PartyEntry {
  PartyKind kind = PartyKind::kUser;
  std::string name;
  Words settings;  // each Key=Value
  BERTH_FIELDS(kind, name, settings)

  [[nodiscard]] bool isSound() const { return kind <= PartyKind::kQos; }
};

// What the ended jobs of one user, group, account and QOS have used.
struct UsageRecord {
  struct Part {
    Time start = 0;  // of its window
    uint64_t cpuSeconds = 0;
    BERTH_FIELDS(start, cpuSeconds)
  };

  Words names;  // by PartyKind
  std::vector<Part> parts;
  // In millionths; see Payer.
  int64_t pace = 0;
  uint64_t haste = 0;
  BERTH_FIELDS(names, parts, pace, haste)

  [[nodiscard]] bool isSound() const { return names.size() == kPartyKinds.size(); }
};

class Parties {
 public:
  using Key = std::pair<PartyKind, std::string>;

  Parties();

  // Defines the party, and adds to its settings. Key+=A and Key-=A change a list. Throws for a mistake.
  void set(const PartyEntry& entry);
  void remove(PartyKind kind, const std::string& name);
  [[nodiscard]] std::optional<Key> whoNames(PartyKind kind, const std::string& name) const;
  // Throws if it names a QOS or account that is not there, or preempts itself by way of others.
  void check(PartyKind kind, const std::string& name) const;

  [[nodiscard]] bool has(PartyKind kind, const std::string& name) const { return entries_.contains({kind, name}); }
  // Whether it is defined or not. Shares have become a target.
  [[nodiscard]] Party resolve(PartyKind kind, const std::string& name) const;
  // The QOS that it preempts, those that they preempt, and so on.
  [[nodiscard]] std::set<std::string> below(const std::string& qos) const;
  [[nodiscard]] const std::map<Key, Written>& entries() const { return entries_; }

 private:
  std::map<Key, Written> entries_;
  std::array<uint64_t, kPartyKinds.size()> shares_{};
};

// As in "MaxJobs of user ann".
std::string nameOfLimit(PartyKind kind, const std::string& name, Measure measure, bool isForEachUser);

Words wordsOf(const Written& written);

}  // namespace berth

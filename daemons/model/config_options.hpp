#pragma once

#include <algorithm>
#include <span>

#include "daemons/model/config.hpp"

namespace berth {

// Where a setting takes effect, and whose file it comes from; or which parties have it.
enum class Scope : uint8_t { kController, kScheduler, kSentToNodes, kNodeOnly, kAnyParty, kNotQos, kUsers, kQos };

template <typename Target>
struct Option {
  std::string_view name;
  std::string_view aliases;  // as in "One, Two"
  std::string_view fallback;
  void (*assign)(Target&, std::string_view);
  std::string_view help;
  Scope scope = Scope::kController;
};

template <typename Target>
std::span<const Option<Target>> optionsOf();
template <>
std::span<const Option<Settings>> optionsOf();
template <>
std::span<const Option<NodeConfig>> optionsOf();
template <>
std::span<const Option<PartitionConfig>> optionsOf();
template <>
std::span<const Option<LicenseConfig>> optionsOf();
template <>
std::span<const Option<Party>> optionsOf();
template <>
std::span<const Option<ReservationDraft>> optionsOf();

// Whether the key is the name or one of the aliases, in any case.
bool isKeyOf(std::string_view key, std::string_view name, std::string_view aliases);
[[noreturn]] void refuseValue(std::string_view key, const char* problem);
// `known` has the names and the lists of aliases that it may be a slip for.
[[noreturn]] void refuseKey(std::string_view key, const std::vector<std::string_view>& known);

template <typename Target>
const Option<Target>* findOption(std::string_view key) {
  const auto options = optionsOf<Target>();
  const auto found = std::ranges::find_if(
      options, [&](const Option<Target>& option) { return isKeyOf(key, option.name, option.aliases); });
  return found == options.end() ? nullptr : &*found;
}

// Returns the option's main name. A mistake is thrown with that.
template <typename Target>
std::string_view assignOption(Target& target, std::string_view key, std::string_view value) {
  const Option<Target>* option = findOption<Target>(key);
  if (option == nullptr) {
    std::vector<std::string_view> known;
    if constexpr (std::is_same_v<Target, Settings>) {
      known = {"NodeName, PartitionName, LicenseName, ReservationName, UserName, GroupName, AccountName, QOSName"};
    }
    for (const Option<Target>& each : optionsOf<Target>()) {
      known.insert(known.end(), {each.name, each.aliases});
    }
    refuseKey(key, known);
  }
  try {
    option->assign(target, value);
  } catch (const std::runtime_error& error) {
    refuseValue(option->name, error.what());
  }
  return option->name;
}

template <typename Target>
Target withDefaults() {
  Target target;
  for (const Option<Target>& option : optionsOf<Target>()) {
    option.assign(target, option.fallback);
  }
  return target;
}

// The values of SchedulerPolicy, and the settings for which each has other defaults.
Words policyNames();
Written defaultsOfPolicy(const std::string& policy);

}  // namespace berth

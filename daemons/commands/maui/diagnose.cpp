#include <algorithm>

#include "daemons/commands/accounting/history.hpp"
#include "daemons/commands/foreign/foreign.hpp"
#include "daemons/commands/program.hpp"
#include "daemons/host/json_list.hpp"

namespace berth::commands {
namespace {

// CPU seconds, by the start of their window, newest first.
using Delivered = std::map<Time, uint64_t, std::greater<>>;

constexpr std::array kKinds = {std::pair(PartyKind::kUser, "USER"), std::pair(PartyKind::kGroup, "GROUP"),
                               std::pair(PartyKind::kAccount, "ACCT")};

Delivered deliveredTo(const std::vector<ShareView>& shares) {
  Delivered delivered;
  for (const ShareView& share : shares) {
    for (const UsageRecord::Part& part :
         share.kind == PartyKind::kUser ? share.windows : std::vector<UsageRecord::Part>()) {
      delivered[part.start] += part.cpuSeconds;
    }
  }
  return delivered;
}

std::string usageOf(const ShareView& share) { return fmt::format("{:.2f}", static_cast<double>(share.fraction) / 1e4); }

std::string targetOf(const ShareView& share, std::string_view none) {
  constexpr std::array kBounds = {"", "+", "-"};
  return share.target ? fmt::format("{:.2f}{}", static_cast<double>(*share.target) / 1e4,
                                    kBounds.at(std::to_underlying(share.bound)))
                      : std::string(none);
}

std::string usageIn(const Delivered::value_type& window, const ShareView& share, std::string_view none) {
  const auto& [start, seconds] = window;
  const auto part = std::ranges::find(share.windows, start, &UsageRecord::Part::start);
  return part == share.windows.end() || seconds == 0
             ? std::string(none)
             : fmt::format("{:.2f}", 100.0 * static_cast<double>(part->cpuSeconds) / static_cast<double>(seconds));
}

void printTable(Client& client, const std::vector<ShareView>& shares) {
  constexpr std::string_view kNone = "-------";
  constexpr std::string_view kStart = "{:14} {:>7} {:>7}";
  const Delivered delivered = deliveredTo(shares);
  fmt::print(
      "FairShare Information\n\nDepth: {} intervals   Interval Length: {}   Decay Rate: {}\n\nFS Policy: "
      "DEDICATEDPS\n\n",
      fetchSetting(client, "FSDepth"), fetchSetting(client, "FSInterval"), fetchSetting(client, "FSDecay"));
  std::string heading = fmt::format(kStart, "FSInterval", "%", "Target");
  std::string totals = fmt::format(kStart, "TotalUsage", "100.00", kNone);
  for (const auto& [start, seconds] : delivered) {
    heading += " " + formatTime(start, "%m/%d-%H:%M");
    totals += fmt::format(" {:11.1f}", static_cast<double>(seconds) / 3600);
  }
  fmt::print("{}\n{}\n", heading, totals);
  for (const auto& [kind, title] : kKinds) {
    if (std::ranges::contains(shares, kind, &ShareView::kind)) {
      fmt::print("\n{}\n-------------\n", title);
    }
    for (const ShareView& share : shares) {
      if (share.kind == kind) {
        fmt::print(kStart, share.name, usageOf(share), targetOf(share, kNone));
        std::ranges::for_each(delivered,
                              [&](const auto& window) { fmt::print(" {:>11}", usageIn(window, share, kNone)); });
        fmt::print("\n");
      }
    }
  }
}

// Each window's key is its start.
void printAsJson(JsonList& json, const std::vector<ShareView>& shares) {
  const Delivered delivered = deliveredTo(shares);
  std::map<Time, std::string> keys;
  for (const auto& [start, seconds] : delivered) {
    keys[start] = formatTime(start, "%FT%T");
  }
  for (const auto& [kind, title] : kKinds) {
    for (const ShareView& share : shares) {
      if (share.kind == kind) {
        Facts facts = {
            {"Kind", title}, {"Name", share.name}, {"Usage", usageOf(share)}, {"Target", targetOf(share, "")}};
        for (const auto& window : delivered) {
          facts.emplace_back(keys[window.first], usageIn(window, share, ""));
        }
        json.add(facts);
      }
    }
  }
  json.finish();
}

}  // namespace

int diagnose(const Arguments& arguments) {
  constexpr auto kRefused =
      std::to_array<std::pair<std::string_view, std::string_view>>({{"p", "use sprio"},
                                                                    {"j", "use berth why"},
                                                                    {"n", "use sinfo -N"},
                                                                    {"r", "use scontrol show reservation"},
                                                                    {"Q", "use sacctmgr list qos"},
                                                                    {"q", "use showq -b"},
                                                                    {"u", "use sacctmgr"},
                                                                    {"g", "use sacctmgr"},
                                                                    {"a", "use sacctmgr"}});
  bool showsShares = false;
  JsonList json;
  Flags flags = {
      {"f", 'f', "", "Show fair-share usage, in percent, with the CPU hours of each window", setTo(showsShares)},
      json.flag()};
  addRefusals(flags, kRefused);
  if (!parseFlags(flags, {.synopsis = "diagnose -f", .examples = "diagnose -f", .hasOneDash = true}, arguments)
           .empty() ||
      !showsShares) {
    throw UsageError("it takes only -f");
  }
  Client client;
  const std::vector<ShareView> shares = client.ask<PolicyView>(DescribePolicy{DescribePolicy::Part::kShares}).shares;
  json.isWanted() ? printAsJson(json, shares) : printTable(client, shares);
  return 0;
}

}  // namespace berth::commands

// showq and diagnose -f.
#include <algorithm>

#include "common/text.hpp"
#include "daemons/commands/accounting/history.hpp"
#include "daemons/commands/foreign/foreign.hpp"
#include "daemons/commands/program.hpp"
#include "daemons/commands/show/node_text.hpp"
#include "daemons/host/users.hpp"

namespace berth::commands {
namespace {

enum class Section : uint8_t { kActive, kIdle, kBlocked };

// An idle job waits only for its turn.
Section sectionOf(const Job& job) {
  if (job.run) {
    return Section::kActive;
  }
  const auto waits = {Reason::kNone,     Reason::kPriority,    Reason::kResources,  Reason::kNodesUnavailable,
                      Reason::kLicenses, Reason::kReservation, Reason::kMaintenance};
  return job.hold == Reason::kNone && std::ranges::contains(waits, job.reason) ? Section::kIdle : Section::kBlocked;
}

std::string_view stateOf(const Job& job) {
  if (job.run) {
    return job.isSuspended() ? "Suspended" : "Running";
  }
  return job.hold != Reason::kNone || job.dependency ? "Hold" : "Idle";
}

std::string formatSpan(Seconds span) {
  return span >= 86400 ? fmt::format("{}:{}", span / 86400, formatHours(span % 86400)) : formatHours(span);
}

void printSection(Section section, const std::vector<JobRow>& rows) {
  constexpr std::array kTitles = {"ACTIVE JOBS", "IDLE JOBS", "BLOCKED JOBS"};
  constexpr std::string_view kLine = "{:18} {:>8} {:>10} {:>5} {:>11} {:>20}\n";
  const bool isActive = section == Section::kActive;
  fmt::print("{:-<31}\n", kTitles.at(std::to_underlying(section)));
  fmt::print(kLine, "JOBNAME", "USERNAME", "STATE", "PROC", isActive ? "REMAINING" : "WCLIMIT",
             isActive ? "STARTTIME" : "QUEUETIME");
  fmt::print("\n");
  for (const JobRow& row : rows) {
    const Seconds limit = row.request().timeLimit;
    fmt::print(kLine,
               row->array ? fmt::format("{}[{}]", row->family(), row->array->lowestTask()) : std::to_string(row->id),
               row.request().user.name, stateOf(*row.job), row.cpus(),
               limit == kUnlimited ? "INFINITY" : formatSpan(limit - std::min(row->elapsed(row.now), limit)),
               formatTime(isActive ? row->run->start : row->submitted, "%a %b %e %T"));
  }
  fmt::print("\n");
}

void printLoad(const ClusterView& cluster, size_t jobs) {
  std::array<uint64_t, 2> used{};
  std::array<uint64_t, 2> all{};
  for (const NodeView& node : cluster.nodes) {
    if (!isOutOfService(node) || !node.used.cpus.empty()) {
      used = {used[0] + node.used.cpus.size(), used[1] + (node.used.cpus.empty() ? 0 : 1)};
      all = {all[0] + node.hardware.cpus, all[1] + 1};
    }
  }
  const auto percent = [&](size_t i) {
    return 100.0 * static_cast<double>(used.at(i)) / static_cast<double>(std::max<uint64_t>(all.at(i), 1));
  };
  fmt::print("{:6} Active Jobs   {:5} of {:4} Processors Active ({:.2f}%)\n", jobs, used[0], all[0], percent(0));
  fmt::print("{:26} of {:4} Nodes Active      ({:.2f}%)\n\n", used[1], all[1], percent(1));
}

// CPU seconds, by the start of their window, newest first.
using Delivered = std::map<Time, uint64_t, std::greater<>>;

void printShare(const ShareView& share, const Delivered& delivered) {
  constexpr std::array kBounds = {"", "+", "-"};
  fmt::print("{:14} {:7.2f} {:>7}", share.name, static_cast<double>(share.fraction) / 1e4,
             share.target ? fmt::format("{:.2f}{}", static_cast<double>(*share.target) / 1e4,
                                        kBounds.at(std::to_underlying(share.bound)))
                          : "-------");
  for (const auto& [start, seconds] : delivered) {
    const auto part = std::ranges::find(share.windows, start, &UsageRecord::Part::start);
    fmt::print(" {:>11}", part == share.windows.end() || seconds == 0
                              ? "-------"
                              : fmt::format("{:.2f}", 100.0 * static_cast<double>(part->cpuSeconds) /
                                                          static_cast<double>(seconds)));
  }
  fmt::print("\n");
}

void printShares(Client& client) {
  const std::vector<ShareView> shares = client.ask<PolicyView>(DescribePolicy{DescribePolicy::Part::kShares}).shares;
  Delivered delivered;
  for (const ShareView& share : shares) {
    for (const UsageRecord::Part& part :
         share.kind == PartyKind::kUser ? share.windows : std::vector<UsageRecord::Part>()) {
      delivered[part.start] += part.cpuSeconds;
    }
  }
  fmt::print(
      "FairShare Information\n\nDepth: {} intervals   Interval Length: {}   Decay Rate: {}\n\nFS Policy: "
      "DEDICATEDPS\n\n",
      fetchSetting(client, "FSDepth"), fetchSetting(client, "FSInterval"), fetchSetting(client, "FSDecay"));
  std::string heading = fmt::format("{:14} {:>7} {:>7}", "FSInterval", "%", "Target");
  std::string totals = fmt::format("{:14} {:7.2f} {:>7}", "TotalUsage", 100.0, "-------");
  for (const auto& [start, seconds] : delivered) {
    heading += " " + formatTime(start, "%m/%d-%H:%M");
    totals += fmt::format(" {:11.1f}", static_cast<double>(seconds) / 3600);
  }
  fmt::print("{}\n{}\n", heading, totals);
  for (const auto& [kind, title] :
       {std::pair(PartyKind::kUser, "USER"), {PartyKind::kGroup, "GROUP"}, {PartyKind::kAccount, "ACCT"}}) {
    if (std::ranges::contains(shares, kind, &ShareView::kind)) {
      fmt::print("\n{}\n-------------\n", title);
    }
    for (const ShareView& share : shares) {
      if (share.kind == kind) {
        printShare(share, delivered);
      }
    }
  }
}

}  // namespace

int showq(const Arguments& arguments) {
  JobFilter filter;
  std::optional<Section> only;
  const auto choose = [&](Section section) { return [&only, section](const std::string&) { only = section; }; };
  const Flags flags = {{"r", 'r', "", "Only the active jobs", choose(Section::kActive)},
                       {"i", 'i', "", "Only the idle ones", choose(Section::kIdle)},
                       {"b", 'b', "", "Only the blocked ones", choose(Section::kBlocked)},
                       {"u", 'u', "NAME", "Only this user's", store(filter.users, parseUsers)},
                       {"p", 'p', "NAME", "Only this partition's", store(filter.partitions, parseWords)}};
  if (!parseFlags(flags,
                  {.synopsis = "showq [OPTION]...\n\nIdle jobs come in the order of their priority.",
                   .examples = "showq\nshowq -i -u ann",
                   .hasOneDash = true},
                  arguments)
           .empty()) {
    throw UsageError("it takes only options; see --help");
  }
  Client client;
  const Listing listing(client, filter, false, true);
  std::array<std::vector<JobRow>, 3> sections;
  for (const JobRow& row : listing.rows) {
    sections.at(std::to_underlying(sectionOf(*row.job))).push_back(row);
  }
  std::ranges::stable_sort(sections[0], {},
                           [](const JobRow& row) { return row.expectedEnd() == 0 ? kNever : row.expectedEnd(); });
  std::ranges::stable_sort(sections[1], std::greater(), &JobRow::priority);
  for (const Section section : {Section::kActive, Section::kIdle, Section::kBlocked}) {
    if (only.value_or(section) == section) {
      printSection(section, sections.at(std::to_underlying(section)));
      if (section == Section::kActive) {
        printLoad(client.describeNodes(), sections[0].size());
      }
    }
  }
  fmt::print("Total Jobs: {}   Active Jobs: {}   Idle Jobs: {}   Blocked Jobs: {}\n", listing.rows.size(),
             sections[0].size(), sections[1].size(), sections[2].size());
  return 0;
}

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
  Flags flags = {
      {"f", 'f', "", "Show fair-share usage, in percent, with the CPU hours of each window", setTo(showsShares)}};
  addRefusals(flags, kRefused);
  if (!parseFlags(flags, {.synopsis = "diagnose -f", .examples = "diagnose -f", .hasOneDash = true}, arguments)
           .empty() ||
      !showsShares) {
    throw UsageError("it takes only -f");
  }
  Client client;
  printShares(client);
  return 0;
}

}  // namespace berth::commands

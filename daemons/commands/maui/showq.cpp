#include <algorithm>

#include "common/text.hpp"
#include "daemons/commands/foreign/foreign.hpp"
#include "daemons/commands/program.hpp"
#include "daemons/commands/show/node_text.hpp"
#include "daemons/host/json_list.hpp"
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

// The columns of a job's line.
Facts factsOf(const JobRow& row) {
  const Seconds limit = row.request().timeLimit;
  return {
      {"JOBNAME",
       row->array ? fmt::format("{}[{}]", row->family(), row->array->lowestTask()) : std::to_string(row->id)},
      {"USERNAME", row.request().user.name},
      {"STATE", std::string(stateOf(*row.job))},
      {"PROC", std::to_string(row.cpus())},
      {row->run ? "REMAINING" : "WCLIMIT",
       limit == kUnlimited ? "INFINITY" : formatSpan(limit - std::min(row->elapsed(row.now), limit))},
      {row->run ? "STARTTIME" : "QUEUETIME", formatTime(row->run ? row->run->start : row->submitted, "%a %b %e %T")}};
}

std::string titleOf(Section section) {
  constexpr std::array kTitles = {"ACTIVE", "IDLE", "BLOCKED"};
  return kTitles.at(std::to_underlying(section));
}

void printSection(Section section, const std::vector<JobRow>& rows) {
  constexpr std::string_view kLine = "{:18} {:>8} {:>10} {:>5} {:>11} {:>20}\n";
  const bool isActive = section == Section::kActive;
  fmt::print("{:-<31}\n", titleOf(section) + " JOBS");
  fmt::print(kLine, "JOBNAME", "USERNAME", "STATE", "PROC", isActive ? "REMAINING" : "WCLIMIT",
             isActive ? "STARTTIME" : "QUEUETIME");
  fmt::print("\n");
  for (const JobRow& row : rows) {
    const Facts facts = factsOf(row);
    fmt::print(kLine, facts[0].second, facts[1].second, facts[2].second, facts[3].second, facts[4].second,
               facts[5].second);
  }
  fmt::print("\n");
}

void addSection(JsonList& json, Section section, const std::vector<JobRow>& rows) {
  for (const JobRow& row : rows) {
    Facts facts = factsOf(row);
    facts.emplace_back("SECTION", titleOf(section));
    json.add(facts);
  }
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

}  // namespace

int showq(const Arguments& arguments) {
  JobFilter filter;
  std::optional<Section> only;
  JsonList json;
  const auto choose = [&](Section section) { return [&only, section](const std::string&) { only = section; }; };
  const Flags flags = {{"r", 'r', "", "Only the active jobs", choose(Section::kActive)},
                       {"i", 'i', "", "Only the idle ones", choose(Section::kIdle)},
                       {"b", 'b', "", "Only the blocked ones", choose(Section::kBlocked)},
                       {"u", 'u', "NAME", "Only this user's", store(filter.users, parseUsers)},
                       {"p", 'p', "NAME", "Only this partition's", store(filter.partitions, parseWords)},
                       json.flag()};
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
    const std::vector<JobRow>& rows = sections.at(std::to_underlying(section));
    if (only.value_or(section) != section) {
      continue;
    }
    json.isWanted() ? addSection(json, section, rows) : printSection(section, rows);
    if (section == Section::kActive && !json.isWanted()) {
      printLoad(client.describeNodes(), rows.size());
    }
  }
  json.finish();
  if (!json.isWanted()) {
    fmt::print("Total Jobs: {}   Active Jobs: {}   Idle Jobs: {}   Blocked Jobs: {}\n", listing.rows.size(),
               sections[0].size(), sections[1].size(), sections[2].size());
  }
  return 0;
}

}  // namespace berth::commands

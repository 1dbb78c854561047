#include <set>

#include <ranges>
#include "common/status_line.hpp"
#include "daemons/commands/accounting/archive.hpp"
#include "daemons/commands/accounting/history.hpp"
#include "daemons/commands/accounting/ledger.hpp"
#include "daemons/commands/program.hpp"
#include "daemons/commands/show/report.hpp"
#include "daemons/host/users.hpp"

namespace berth::commands {
namespace {

using Total = UsageLedger::Total;

constexpr Usage kUsage{
    R"(sreport [OPTION]... REPORT [Key=Value]...

  cluster AccountUtilizationByUser   each account, and under it each of its users
  cluster UserUtilizationByAccount   each user under each account, largest first
  user TopUsage                      the users who held most

The keys are Start, End, Users, Accounts, Format and TopCount. By default it covers yesterday; with only a Start, it goes up to now.)",
    "sreport cluster AccountUtilizationByUser Start=2027-01-01 End=2027-02-01 -t hours\nsreport user top Start=today "
    "-T cpu,gres/gpu"};

enum class Kind : uint8_t { kByAccount, kByUser, kTop };

struct Choice {
  Kind kind = Kind::kByAccount;
  JobFilter filter;
  std::string format;
  uint64_t topCount = 10;
};

struct Line {
  UsageLedger::Key key;
  Total total;
};

struct Row {
  const std::string& cluster;
  const Line& line;
  const std::string& resource;
  std::string used;
};

using R = const Row&;
constexpr auto kFields = std::to_array<Report::Field<Row>>({
    {"Cluster", 9, [](R row) { return row.cluster; }},
    {"Account", 15, [](R row) { return row.line.key.first; }},
    {"Login", 9, [](R row) { return row.line.key.second; }},
    {"Proper Name", 15, [](R row) { return row.line.key.second.empty() ? "" : fullNameOf(row.line.key.second); }},
    {"TRES Name", 14, [](R row) { return row.resource; }},
    {"Used", 12, [](R row) { return row.used; }},
    {"Energy", 12, [](R row) { return row.line.total.joules ? fmt::format("{:.0f}", *row.line.total.joules) : ""; }},
    {"Jobs", 9, [](R row) { return std::to_string(row.line.total.jobs); }},
});

bool abbreviates(std::string_view word, std::string_view name) {
  return !word.empty() && name.starts_with(toLower(word));
}

Kind parseKind(const Arguments& words) {
  if (words.size() >= 2 && abbreviates(words[0], "user") && abbreviates(words[1], "topusage")) {
    return Kind::kTop;
  }
  for (const auto& [name, kind] :
       {std::pair("accountutilizationbyuser", Kind::kByAccount), {"userutilizationbyaccount", Kind::kByUser}}) {
    if (words.size() >= 2 && abbreviates(words[0], "cluster") && words[1].size() > 1 && abbreviates(words[1], name)) {
      return kind;
    }
  }
  throw UsageError(
      "the reports are `cluster AccountUtilizationByUser`, `cluster UserUtilizationByAccount` and `user TopUsage`");
}

Choice parseChoice(const Arguments& words) {
  Choice choice{parseKind(words)};
  JobFilter& filter = choice.filter;
  const Time now = currentTime();
  for (const std::string_view word : std::views::drop(words, 2)) {
    const auto [written, value, hasEquals] = Assignment::of(word);
    const std::string key = hasEquals ? written : "";
    if (abbreviates(key, "start") || abbreviates(key, "end")) {
      (abbreviates(key, "end") ? filter.until : filter.since) = parseTime(value, now, Tense::kPast);
    } else if (abbreviates(key, "users")) {
      filter.users = parseUsers(value);
    } else if (abbreviates(key, "accounts")) {
      filter.accounts = parseWords(value);
    } else if (abbreviates(key, "format")) {
      choice.format = value;
    } else if (abbreviates(key, "topcount")) {
      choice.topCount = parsePositive(value);
    } else {
      throw UsageError("'{:.80}' is not Start=, End=, Users=, Accounts=, Format= or TopCount=", printable(word));
    }
  }
  if (filter.until == 0) {
    filter.until = filter.since != 0 ? now + 1 : parseTime("today", now, Tense::kPast);
  }
  filter.since = filter.since != 0 ? filter.since : parseTime("today", filter.until - 1, Tense::kPast);
  if (filter.since >= filter.until) {
    throw Error("the Start, {}, is not before the End, {}", formatTime(filter.since), formatTime(filter.until));
  }
  return choice;
}

// Only the running jobs are kept, so that one which ends meanwhile counts once.
void addRecords(Client& client, const JobFilter& filter, UsageLedger& ledger) {
  JobFilter running = filter;
  running.states = {JobState::kRunning, JobState::kSuspended, JobState::kCompleting};
  const JobList queue = JobList::fetch(client, running, {}, ListJobs::Source::kQueue);
  std::set<Attempt> counted;
  for (const Job& job : queue.jobs) {
    ledger.add(job, queue.now);
    counted.insert(job.attempt());
  }
  Activity activity("Reading records");
  forEachPage(client, {filter, ListJobs::Source::kHistory}, [&](const JobPage& page) {
    activity.advance(page.jobs.size());
    for (const Packed<Job>& packed : page.jobs) {
      if (const Job job = packed.open(); !counted.contains(job.attempt())) {
        ledger.add(job, page.now);
      }
    }
  });
}

std::vector<Line> linesOf(const UsageLedger& ledger, const Choice& choice) {
  std::map<UsageLedger::Key, Total> totals = ledger.totals();
  std::map<std::string, Line> users;
  for (const auto& [key, total] : ledger.totals()) {
    if (choice.kind == Kind::kByAccount) {
      totals[{key.first, ""}].add(total);
    }
    Line& user = users[key.second];
    user.key = {user.key.first + (user.key.first.empty() ? "" : ",") + key.first, key.second};
    user.total.add(total);
  }
  std::vector<Line> lines;
  if (choice.kind == Kind::kTop) {
    lines.append_range(std::views::values(users));
  } else {
    lines.append_range(
        std::views::transform(totals, [](const auto& entry) { return Line{entry.first, entry.second}; }));
  }
  if (choice.kind != Kind::kByAccount) {
    std::ranges::stable_sort(lines, std::greater(), [](const Line& line) { return line.total.held[0]; });
  }
  lines.resize(choice.kind == Kind::kTop ? std::min<size_t>(lines.size(), choice.topCount) : lines.size());
  return lines;
}

std::pair<std::string_view, double> parseTimeUnit(std::string_view text) {
  for (const auto& [name, seconds] : {std::pair("Seconds", 1), {"Minutes", 60}, {"Hours", 3600}, {"Percent", 0}}) {
    if (abbreviates(text, toLower(name))) {
      return {name, seconds};
    }
  }
  throw Error("write Seconds, Minutes, Hours or Percent");
}

void printTitle(const Choice& choice, std::string_view unit) {
  constexpr std::array kTitles = {"Cluster/Account/User Utilization", "Cluster/User/Account Utilization", "Top Users"};
  const JobFilter& range = choice.filter;
  fmt::print("{0:-<80}\n{1} {2} - {3} ({4} secs)\nUsage reported in {5}\n{0:-<80}\n", "",
             kTitles.at(std::to_underlying(choice.kind)), formatTime(range.since), formatTime(range.until - 1),
             range.until - range.since, unit);
}

}  // namespace

int sreport(const Arguments& arguments) {
  Report report;
  std::pair<std::string_view, double> unit = parseTimeUnit("minutes");
  std::string resources;
  Words archives;
  Flags flags = report.flags();
  flags.insert(flags.end(), {{"time", 't', "UNIT", "Seconds, Minutes, Hours, or Percent of all that is reported",
                              store(unit, parseTimeUnit)},
                             {"tres", 'T', "NAME,...", "cpu, mem (in megabytes), node or gres/NAME", store(resources)},
                             archiveFlag(archives),
                             {"quiet", 'Q', "", "", [](const std::string&) {}}});
  const Choice choice = parseChoice(parseFlags(flags, kUsage, arguments));
  UsageLedger ledger(choice.filter.since, choice.filter.until,
                     split(resources, ',').empty() ? Words{"cpu"} : split(toLower(resources), ','));
  const std::string parties =
      choice.kind == Kind::kByAccount ? "Cluster,Account,Login,Proper" : "Cluster,Login,Proper,Account";
  report.choose(choice.format.empty() ? parties + (resources.empty() ? ",Used,Energy" : ",TRES,Used") : choice.format,
                std::span<const Report::Field<Row>>(kFields));
  std::string cluster;
  if (archives.empty()) {
    Client client;
    cluster = fetchSetting(client, "ClusterName");
    addRecords(client, choice.filter, ledger);
  } else {
    readArchives(archives, choice.filter, [&](const Job& job, auto) { ledger.add(job, 0); });
  }

  Total all;
  std::ranges::for_each(std::views::values(ledger.totals()), [&](const Total& total) { all.add(total); });
  if (report.hasHeadings()) {
    printTitle(choice, unit.second == 0 ? "Percentage of Total"
                                        : fmt::format("{} {}", resources.empty() ? "CPU" : "TRES", unit.first));
  }
  report.addHeadings();
  for (const Line& line : linesOf(ledger, choice)) {
    for (const auto& [resource, held, whole] : std::views::zip(ledger.resources(), line.total.held, all.held)) {
      report.add(std::span<const Report::Field<Row>>(kFields),
                 Row{cluster, line, resource,
                     unit.second == 0 ? fmt::format("{:.2f}%", 100 * held / std::max(whole, 1.0))
                                      : fmt::format("{:.0f}", held / unit.second)});
    }
  }
  report.finish();
  return 0;
}

}  // namespace berth::commands

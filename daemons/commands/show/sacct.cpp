#include <unistd.h>

#include "daemons/commands/program.hpp"
#include "daemons/commands/show/fields.hpp"
#include "daemons/commands/show/job_query.hpp"

namespace berth::commands {
namespace {

using Text = const std::string&;

constexpr Usage kUsage{"sacct [OPTION]...\n\nBy default it lists your jobs since midnight.",
                       "sacct -j 1234 -o JobID,State,ExitCode,Elapsed\nsacct -a -S now-7days -s failed"};

char parseUnit(std::string_view text) {
  if (text.size() != 1 || text.find_first_of("KMGTkmgt") != 0) {
    throw Error("write K, M, G or T");
  }
  return toUpper(text)[0];
}

Time parsePast(std::string_view text) { return parseTime(text, currentTime(), Tense::kPast); }

}  // namespace

int sacct(const Arguments& arguments) {
  JobFilter filter;
  Report report;
  std::string format = variable(userEnvironment(), "SACCT_FORMAT");
  std::string more;
  bool showsAll = ::geteuid() == 0;
  bool showsAttempts = false;
  char unit = 0;
  Flags flags = filterFlags(filter, "u rANq");
  std::ranges::move(report.flags(), std::back_inserter(flags));
  flags.insert(flags.end(),
               {{"jobs", 'j', "JOB,...", "Only these jobs, from any time",
                 [&](Text value) { std::ranges::copy(Selector::parseList(value), std::back_inserter(filter.jobs)); }},
                {"state", 's', "STATE,...", "Only jobs that are in these states", store(filter.states, parseStates)},
                {"starttime", 'S', "TIME", "Only jobs that had not ended by then", store(filter.since, parsePast)},
                {"endtime", 'E', "TIME", "Only jobs that were submitted by then", store(filter.until, parsePast)},
                {"allusers", 'a', "", "Everybody's jobs", setTo(showsAll)},
                {"duplicates", 'D', "", "Also the earlier attempts of requeued jobs", setTo(showsAttempts)},
                {"format", 'o', "FIELD[%WIDTH],...", "The fields", [&](Text value) { more += "," + value; }},
                {"brief", 'b', "", "Only JobID, State and ExitCode", [&](Text) { more += ",JobID,State,ExitCode"; }},
                {"helpformat", 'e', "", "List the fields", [&](Text) { more = "?"; }},
                {"long", 'l', "", "All fields", [&](Text) { more += ",JobID,ALL"; }},
                {"units", 0, "K|M|G|T", "Show memory in this unit", store(unit, parseUnit)},
                {"noconvert", 0, "", "In M", [&](Text) { unit = 'M'; }},
                {"uid", 0, "X", "", flags[0].apply},
                {"allocations", 'X', "", "", [](Text) {}},
                {"allclusters", 'L', "", "", [](Text) {}}});
  if (const Arguments rest = parseFlags(flags, kUsage, arguments); !rest.empty()) {
    throw Error("Unknown arguments: {}", join(rest, " "));
  }
  if (more == "?") {
    std::ranges::for_each(recordFields(), [](const RecordField& field) { fmt::print("{}\n", field.name); });
    return 0;
  }
  format = format.empty() ? "JobID,JobName,Partition,Account,AllocCPUS,State,ExitCode" : format;
  report.choose(more.empty() ? format : more, recordFields());
  if (filter.jobs.empty()) {
    filter.since = filter.since == 0 ? parsePast("today") : filter.since;
    filter.users = filter.users.empty() && !showsAll ? std::vector{::geteuid()} : filter.users;
  }

  Client client;
  JobList list = JobList::fetch(client, filter, {.details = true}, ListJobs::Source::kHistory);
  if (!showsAttempts) {
    list.dropEarlierAttempts();
  }
  list.narrowArrays(filter.jobs, false);
  std::vector<JobRow> rows(list.jobs.size());
  std::ranges::transform(list.jobs, rows.begin(), [&](const Job& job) { return JobRow{&job, list.now, unit}; });
  std::ranges::sort(rows, {}, [](const JobRow& row) {
    return std::tuple(row->family(), row->array ? row->array->lowestTask() : 0, row->restarts);
  });
  report.print(recordFields(), rows);
  return 0;
}

}  // namespace berth::commands

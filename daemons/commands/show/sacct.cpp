#include <unistd.h>

#include <set>

#include "daemons/commands/program.hpp"
#include "daemons/commands/show/fields.hpp"
#include "daemons/commands/show/job_query.hpp"
#include "daemons/host/users.hpp"

namespace berth::commands {
namespace {

using Text = const std::string&;

constexpr Usage kUsage{"sacct [OPTION]...\n\nBy default it lists your jobs since midnight.",
                       "sacct -j 1234 -o JobID,State,ExitCode,Elapsed\nsacct -a -S now-7days -s failed"};

// The table of sacct and sacctmgr.
struct Report {
  struct Part {
    std::string_view heading;
    int width = 0;
  };

  std::vector<Part> parts;
  bool hasHeadings = true;
  int parsable = 0;  // 1 with a delimiter at the end too
  std::string delimiter = "|";
  std::string text;

  Flags flags() {
    return {{"noheader", 'n', "", "Leave out the headings", setTo(hasHeadings, false)},
            {"parsable", 'p', "", "End each field with |", [this](Text) { parsable = 1; }},
            {"parsable2", 'P', "", "Put | between the fields", [this](Text) { parsable = 2; }},
            {"delimiter", 0, "TEXT", "In place of |", store(delimiter)}};
  }

  template <typename TextOf>
  void addLine(TextOf textOf) {
    for (size_t i = 0; i < parts.size(); ++i) {
      std::string cell = textOf(i);
      const size_t width = parsable == 0 ? static_cast<size_t>(std::abs(parts[i].width)) : 0;
      if (width > 0 && cell.size() > width) {
        cell[width - 1] = '+';
      }
      const std::string between = parsable == 2 && i + 1 == parts.size() ? "" : delimiter;
      Column{.width = width, .isRightAligned = parts[i].width > 0, .suffix = parsable == 0 ? " " : between}.append(
          text, cell);
    }
    text += '\n';
    if (text.size() > 60'000) {
      writeOut(text);
    }
  }

  void addHeadings() {
    const auto widthOf = [&](size_t i) { return static_cast<size_t>(std::abs(parts[i].width)); };
    if (hasHeadings) {
      addLine([&](size_t i) {
        return std::string(parts[i].heading.substr(0, parsable == 0 && widthOf(i) > 0 ? widthOf(i) : SIZE_MAX));
      });
    }
    if (hasHeadings && parsable == 0) {
      addLine([&](size_t i) { return std::string(widthOf(i), '-'); });
    }
  }
};

// From NAME[%[-]WIDTH],... A name may be cut short.
std::vector<const RecordField*> chooseFields(const std::string& format, Report& report) {
  std::vector<const RecordField*> chosen;
  for (const std::string& item : split(replaceAll(format, " ", ","), ',')) {
    const Words parts = splitFields(toLower(item), '%');
    const size_t before = chosen.size();
    for (const RecordField& field : recordFields()) {
      if (parts[0] == "all" || (chosen.size() == before && toLower(field.name).starts_with(parts[0]))) {
        chosen.push_back(&field);
        report.parts.push_back(
            {field.name, parts.size() > 1 ? std::clamp(parseNice(parts[1]), -10'000, 10'000) : field.width});
      }
    }
    if (chosen.size() == before) {
      throw Error("Invalid field requested: \"{}\"; --helpformat lists those that Berth records", printable(item));
    }
  }
  return chosen;
}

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
  Flags flags = filterFlags(filter, "u rAN");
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
  const std::vector<const RecordField*> fields = chooseFields(more.empty() ? format : more, report);
  if (filter.jobs.empty()) {
    filter.since = filter.since == 0 ? parsePast("today") : filter.since;
    filter.users = filter.users.empty() && !showsAll ? std::vector{::geteuid()} : filter.users;
  }

  Client client;
  JobList list = JobList::fetch(client, filter, true, ListJobs::Source::kHistory);
  if (!showsAttempts) {
    list.dropEarlierAttempts();
  }
  list.narrowArrays(filter.jobs, false);
  std::vector<JobRow> rows(list.jobs.size());
  std::ranges::transform(list.jobs, rows.begin(), [&](const Job& job) { return JobRow{&job, list.now, unit}; });
  std::ranges::sort(rows, {}, [](const JobRow& row) {
    return std::tuple(row->family(), row->array ? row->array->lowestTask() : 0, row->restarts);
  });
  report.addHeadings();
  for (const JobRow& row : rows) {
    report.addLine([&](size_t i) { return fields[i]->text(row); });
  }
  writeOut(report.text);
  return 0;
}

// Any account is accepted, so those that a user has are those that their jobs have named. Snakemake asks for them.
int sacctmgr(const Arguments& arguments) {
  Report report{{{"Account", 20}}};
  Flags flags = report.flags();
  flags.push_back({"associations", 's', "", "", [](Text) {}});
  const Arguments words = parseFlags(
      flags, {"sacctmgr [OPTION]... list user NAME format=account", "sacctmgr -n list user $USER format=account"},
      arguments);
  if (words.size() != 4 || (words[0] != "list" && words[0] != "show") || !words[1].starts_with("user") ||
      splitFields(toLower(words[3]), '%')[0] != "format=account") {
    throw Error("Berth accepts any account, and has only `sacctmgr list user NAME format=account`");
  }
  Client client;
  std::set<std::string> accounts;
  for (const Job& job : JobList::fetch(client, {.users = parseUsers(words[2]), .since = parsePast("now-30days")}, false,
                                       ListJobs::Source::kHistory)
                            .jobs) {
    accounts.insert(job.request->account);
  }
  accounts.erase("");
  report.addHeadings();
  for (const std::string& account : accounts) {
    report.addLine([&](size_t) { return account; });
  }
  writeOut(report.text);
  return 0;
}

}  // namespace berth::commands

#include <array>

#include "daemons/commands/program.hpp"
#include "daemons/commands/show/job_query.hpp"
#include "daemons/commands/show/job_text.hpp"
#include "daemons/commands/show/table.hpp"

namespace berth::commands {
namespace {

using R = const JobRow&;
using T = Terms<int64_t>;

constexpr Usage kUsage{
    "sprio [OPTION]...\n\nA priority is PriorityBase plus its terms. By default, terms that are zero for all are left "
    "out.",
    "sprio\nsprio -l -j 1234\nsprio -w"};

template <int64_t T::* Member>
constexpr Field<JobRow> term(char letter, std::string_view name, std::string_view heading) {
  return {letter,
          name,
          heading,
          [](R row) { return std::to_string(row->outlook->terms.*Member); },
          [](R row) { return row->outlook->terms.*Member; },
          true};
}

// The special ones are the terms.
constexpr auto kFields = std::to_array<Field<JobRow>>({
    {'i', "JobID", "JOBID", [](R row) { return row->label(); }},
    {'r', "PartitionName", "PARTITION", [](R row) { return row.partition(); }},
    {'u', "User", "USER", [](R row) { return row.request().user.name; }},
    {'o', "Account", "ACCOUNT", [](R row) { return orNull(row.request().account); }},
    {'n', "QOSName", "QOSNAME", [](R row) { return row.request().qosName(); }},
    {'Y', "Priority", "PRIORITY", [](R row) { return std::to_string(row->priority); },
     [](R row) { return int64_t{row->priority}; }},
    term<&T::age>('A', "Age", "AGE"),
    term<&T::fairShare>('F', "FairShare", "FAIRSHARE"),
    term<&T::expansion>('X', "XFactor", "XFACTOR"),
    term<&T::target>('G', "XFTarget", "XFTARGET"),
    term<&T::size>('J', "JobSize", "JOBSIZE"),
    term<&T::partition>('P', "Partition", "PARTITION"),
    term<&T::qos>('Q', "QOS", "QOS"),
    term<&T::party>('B', "Assoc", "ASSOC"),
    term<&T::job>('W', "JobWeight", "JOBWEIGHT"),
    term<&T::response>('R', "Response", "RESPONSE"),
    term<&T::overdue>('O', "Overdue", "OVERDUE"),
});
constexpr std::span<const Field<JobRow>> kTable = kFields;

std::string usualFormat(const std::vector<JobRow>& rows, bool isLong) {
  std::string format = "%.15i %.9r %.8u %.10Y";
  for (const Field<JobRow>& field : kTable) {
    if (field.isSpecial &&
        (isLong || field.letter == 'A' || field.letter == 'F' || std::ranges::any_of(rows, field.rank))) {
      format += fmt::format(" %.10{}", field.letter);
    }
  }
  return format;
}

}  // namespace

int sprio(const Arguments& arguments) {
  JobFilter filter{.states = {JobState::kPending}};
  std::string sort = "i";
  TableStyle style;
  bool isLong = false;
  bool showsWeights = false;
  Flags flags = filterFlags(filter, "u p");
  flags.insert(flags.end(), {{"jobs", 'j', "JOB,...", "Only these jobs", store(filter.jobs, Selector::parseList)},
                             {"format", 'o', "FORMAT", "Fields by letter, as in '%.10i %Y'",
                              store(style.layout, Layout::parseShort)},
                             helpFormatFlag(kTable),
                             {"sort", 'S', "KEYS", "Sort by these letters; - reverses one", store(sort)},
                             {"long", 'l', "", "Show every term", setTo(isLong)},
                             {"weights", 'w', "", "Show the weights instead", setTo(showsWeights)}});
  flags.append_range(style.flags());
  parseOnlyFlags(flags, kUsage, arguments);
  Client client;
  if (showsWeights) {
    for (const std::string& setting : client.ask<ClusterView>(DescribeCluster()).settings) {
      if (setting.contains("Weight=") || setting.starts_with("PriorityBase=")) {
        const auto [name, value, _] = Assignment::of(setting);
        style.json.isWanted() ? style.json.add({{"Name", name}, {"Value", value}}) : fmt::print("{}\n", setting);
      }
    }
    style.json.finish();
    return 0;
  }
  const JobList list = JobList::fetch(client, filter, {.terms = true}, ListJobs::Source::kQueue);
  std::vector<JobRow> rows;
  for (const Job& job : list.jobs) {
    if (job.outlook) {
      rows.push_back({&job, list.now});
    }
  }
  if (rows.empty() && !filter.jobs.empty()) {
    throw Error(
        "Unable to find jobs matching user/id(s) specified: only a pending job that is not held has a priority");
  }
  Layout chosen = style.layoutOr(usualFormat(rows, isLong || style.json.isWanted()));
  resolve(chosen, kTable);
  sortRows(rows, kTable, replaceAll(sort, "y", "Y"));
  printTable(chosen, kTable, rows, style);
  return 0;
}

}  // namespace berth::commands

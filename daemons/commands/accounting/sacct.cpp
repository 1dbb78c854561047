#include <unistd.h>

#include <ranges>

#include "common/status_line.hpp"
#include "daemons/commands/accounting/archive.hpp"
#include "daemons/commands/accounting/history.hpp"
#include "daemons/commands/accounting/record_fields.hpp"
#include "daemons/commands/program.hpp"
#include "daemons/model/named_jobs.hpp"

namespace berth::commands {
namespace {

using Text = const std::string&;

constexpr Usage kUsage{"sacct [OPTION]...\n\nBy default it lists your jobs since midnight, each with its steps.",
                       "sacct -j 1234 -o JobID,State,Elapsed,TotalCPU,MaxRSS\nsacct -aX -S now-7days -s failed"};

struct Choice {
  JobFilter filter;
  Words archives;
  bool showsAttempts = false;
  bool standsAlone = false;
  bool truncates = false;
  char unit = 0;
};

Time parsePast(std::string_view text) { return parseTime(text, currentTime(), Tense::kPast); }

struct Records {
  JobList list;
  std::vector<StepRecord> steps;  // in order
};

Records readArchivedRecords(const Choice& choice) {
  Records records;
  readArchives(choice.archives, choice.filter, [&](Job job, std::span<const StepRecord> steps) {
    records.list.jobs.push_back(std::move(job));
    records.steps.append_range(steps);
  });
  std::ranges::stable_sort(records.steps, {}, &StepRecord::attempt);
  return records;
}

// An end of zero is still to come.
void truncate(Time& start, Time& end, const JobFilter& range) {
  start = std::max(start, range.since);
  end = range.until != 0 && (end > range.until || (end == 0 && range.until < currentTime())) ? range.until : end;
  start = end != 0 ? std::min(start, end) : start;
}

void truncate(Records& records, const JobFilter& range) {
  for (Job& job : records.list.jobs) {
    if (job.run) {
      truncate(job.run->start, job.ended, range);
    }
  }
  for (StepRecord& step : records.steps) {
    truncate(step.start, step.ended, range);
  }
}

// 12.0 names one step, and 12 the job with all of them.
class NamedSteps {
 public:
  explicit NamedSteps(const std::vector<Selector>& selectors) {
    std::map<std::optional<uint32_t>, std::vector<Selector>> lists;
    for (const Selector& selector : selectors) {
      lists[selector.step].push_back(selector);
    }
    for (const auto& [step, list] : lists) {
      jobs_.emplace(step, list);
    }
  }

  // Without `step`, it asks of the job's own line. Where no selector has a step, every line is named.
  [[nodiscard]] bool has(const Job& job, const StepRecord* step) const {
    const auto names = [&](std::optional<uint32_t> id) { return jobs_.contains(id) && jobs_.at(id).has(job); };
    return jobs_.empty() || !jobs_.rbegin()->first || names(std::nullopt) || (step != nullptr && names(step->id));
  }

 private:
  std::map<std::optional<uint32_t>, NamedJobs> jobs_;
};

void print(Records records, const Choice& choice, const NamedSteps& named, Report& report) {
  if (!choice.showsAttempts) {
    records.list.dropEarlierAttempts();
  }
  records.list.narrowArrays(choice.filter.jobs, false);
  if (choice.truncates) {
    truncate(records, choice.filter);
  }
  std::vector<const Job*> jobs;
  jobs.append_range(std::views::transform(records.list.jobs, [](const Job& job) { return &job; }));
  std::ranges::sort(jobs, {}, [](const Job* job) {
    return std::tuple(job->family(), job->array ? job->array->lowestTask() : 0, job->restarts);
  });
  for (const Job* job : jobs) {
    const auto add = [&](const StepRecord* step) {
      if (choice.standsAlone || named.has(*job, step)) {
        report.add(recordFields(), RecordRow{{job, records.list.now, choice.unit}, step, choice.standsAlone});
      }
    };
    add(nullptr);
    if (choice.standsAlone || !job->run) {
      continue;
    }
    if (job->request->isBatch) {
      const StepRecord script = scriptOf(*job);
      add(&script);
    }
    for (const StepRecord& step : std::ranges::equal_range(records.steps, job->attempt(), {}, &StepRecord::attempt)) {
      add(&step);
    }
  }
}

}  // namespace

int sacct(const Arguments& arguments) {
  Choice choice;
  JobFilter& filter = choice.filter;
  Report report;
  std::string format = variable(userEnvironment(), "SACCT_FORMAT");
  std::string more;
  bool showsAll = ::geteuid() == 0;
  Flags flags = filterFlags(filter, "u rANq");
  flags.append_range(report.flags());
  flags.append_range(unitFlags(choice.unit));
  flags.insert(
      flags.end(),
      {{"jobs", 'j', "JOB[.STEP],...", "Only these jobs, from any time",
        [&](Text value) { filter.jobs.append_range(Selector::parseList(value)); }},
       {"state", 's', "STATE,...", "Only jobs that are in these states", store(filter.states, parseStates)},
       {"starttime", 'S', "TIME", "Only jobs that had not ended by then", store(filter.since, parsePast)},
       {"endtime", 'E', "TIME", "Only jobs that were submitted by then", store(filter.until, parsePast)},
       {"truncate", 'T', "", "Cut each start and end to those times", setTo(choice.truncates)},
       {"allusers", 'a', "", "Everybody's jobs", setTo(showsAll)},
       {"allocations", 'X', "", "No steps; a job's line then has the figures of them all", setTo(choice.standsAlone)},
       {"duplicates", 'D', "", "Also the earlier attempts of requeued jobs", setTo(choice.showsAttempts)},
       archiveFlag(choice.archives),
       {"format", 'o', "FIELD[%WIDTH],...", "The fields", [&](Text value) { more += "," + value; }},
       {"brief", 'b', "", "Only JobID, State and ExitCode", [&](Text) { more += ",JobID,State,ExitCode"; }},
       {"helpformat", 'e', "", "List the fields", [&](Text) { more = "?"; }},
       {"long", 'l', "", "All fields", [&](Text) { more += ",JobID,ALL"; }},
       {"uid", 0, "X", "", flags[0].apply},
       {"allclusters", 'L', "", "", [](Text) {}}});
  parseOnlyFlags(flags, kUsage, arguments);
  if (more == "?") {
    std::ranges::for_each(recordFields(), [](const RecordField& field) { fmt::print("{}\n", field.name); });
    return 0;
  }
  if (format.empty() || report.isJson()) {
    format = report.isJson() ? "JobID,ALL" : "JobID,JobName,Partition,Account,AllocCPUS,State,ExitCode";
  }
  report.choose(more.empty() ? format : more, recordFields());
  if (filter.until != 0 && filter.until < filter.since) {
    throw Error("Start time ({}) requested is after end time ({}).", formatTime(filter.since),
                formatTime(filter.until));
  }
  if (filter.jobs.empty()) {
    filter.since = filter.since == 0 && choice.archives.empty() ? parsePast("today") : filter.since;
    filter.users = filter.users.empty() && !showsAll ? std::vector{::geteuid()} : filter.users;
  }

  report.addHeadings();
  const NamedSteps named(filter.jobs);
  Records records;
  if (choice.archives.empty()) {
    // Each batch is printed a turn late, while the controller reads the next.
    Client client;
    // On a terminal or through a pipe, the lines themselves may be in view.
    std::error_code closed;
    const auto activity =
        fs::is_regular_file("/dev/stdout", closed) ? std::make_unique<Activity>("Listing jobs") : nullptr;
    forEachBatchOfRecords(filter, [&](JobList list) {
      if (activity) {
        activity->advance(list.jobs.size());
      }
      print(std::move(records), choice, named, report);
      std::vector<StepRecord> steps = choice.standsAlone ? std::vector<StepRecord>() : fetchSteps(client, list.jobs);
      records = {std::move(list), std::move(steps)};
    });
  } else {
    records = readArchivedRecords(choice);
  }
  print(std::move(records), choice, named, report);
  report.finish();
  return 0;
}

}  // namespace berth::commands

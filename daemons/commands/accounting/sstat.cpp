#include "daemons/commands/accounting/history.hpp"
#include "daemons/commands/accounting/record_fields.hpp"
#include "daemons/commands/program.hpp"

namespace berth::commands {
namespace {

using Text = const std::string&;

constexpr Usage kUsage{
    "sstat [OPTION]... [JOB[.STEP]]...\n\nAsks the nodes what a running job has used so far. By default it shows the "
    "lowest "
    "step that runs, or else the script.",
    "sstat -a -j 1234\nsstat -j 1234.batch -o JobID,MaxRSS,TotalCPU"};

// Returns whether there was any.
bool show(Client& client, const Selector& selector, bool showsAll, char unit, Report& report) {
  const JobList list = JobList::fetch(client, {.jobs = {selector}}, {.details = true}, ListJobs::Source::kQueue);
  bool isAnyShown = false;
  for (const Job& job : list.jobs) {
    std::vector<StepRecord> steps = job.holdsNodes() ? measureSteps(client, job.id) : std::vector<StepRecord>();
    std::erase_if(steps, [&](const StepRecord& step) { return selector.step.value_or(step.id) != step.id; });
    steps.resize(showsAll ? steps.size() : std::min<size_t>(steps.size(), 1));
    std::ranges::stable_partition(steps, [](const StepRecord& step) { return step.id == kBatchStep; });
    for (const StepRecord& step : steps) {
      report.add(recordFields(), RecordRow{{&job, list.now, unit}, &step});
      isAnyShown = true;
    }
  }
  return isAnyShown;
}

}  // namespace

int sstat(const Arguments& arguments) {
  Report report;
  std::string jobs;
  std::string format;
  bool showsAll = false;
  char unit = 0;
  Flags flags = report.flags();
  flags.append_range(unitFlags(unit));
  flags.insert(flags.end(), {{"jobs", 'j', "JOB[.STEP],...", "The jobs", [&](Text value) { jobs += "," + value; }},
                             {"allsteps", 'a', "", "Every step that runs", setTo(showsAll)},
                             {"format", 'o', "FIELD[%WIDTH],...", "The fields, which are sacct's",
                              [&](Text value) { format += "," + value; }},
                             {"fields", 0, "X", "", [&](Text value) { format += "," + value; }},
                             {"helpformat", 'e', "", "List those about usage", [&](Text) { format = "?"; }}});
  const Arguments operands = parseFlags(flags, kUsage, arguments);
  if (format == "?") {
    std::ranges::for_each(usageFields(), [](const RecordField& field) { fmt::print("{}\n", field.name); });
    return 0;
  }
  const std::vector<Selector> selectors = Selector::parseList(jobs + "," + join(operands, ","));
  if (selectors.empty()) {
    throw UsageError("name a job, as in -j 1234");
  }
  report.choose(format.empty()
                    ? "JobID,NTasks,Elapsed,TotalCPU,MaxRSS,MaxRSSNode,AveRSS,MaxDiskRead,MaxDiskWrite,ConsumedEnergy"
                    : format,
                recordFields());
  Client client;
  int status = 0;
  report.addHeadings();
  for (const Selector& selector : selectors) {
    const bool isShown = show(client, selector, showsAll, unit, report);
    report.flush();
    if (!isShown) {
      complain(fmt::format("no steps running for job {}; sacct has those that have ended", selector.text()));
      status = 1;
    }
  }
  report.finish();
  return status;
}

}  // namespace berth::commands

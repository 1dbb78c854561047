// One page about a job: its efficiency, its steps, and each node over time. It needs no other file, and has no script.
#include <unistd.h>

#include <ranges>
#include <set>

#include "common/status_line.hpp"
#include "daemons/commands/accounting/efficiency.hpp"
#include "daemons/commands/accounting/history.hpp"
#include "daemons/commands/accounting/record_fields.hpp"
#include "daemons/commands/program.hpp"
#include "daemons/model/host_list.hpp"
#include "daemons/plots/plot.hpp"
#include "daemons/profiles/commands.hpp"
#include "daemons/profiles/timelines.hpp"

namespace berth::profiles {
namespace {

using commands::RecordRow;

constexpr Usage kUsage{
    "berth report [OPTION]... JOB\n\nWrites one HTML page with a job's efficiency, its steps and, if it ran with "
    "--profile, plots "
    "of each node. It reads the nodes' files and job_JOB.h5.",
    "berth report 1234\nberth report -i runs/job_1234.h5 -o slow-run.html 1234"};
constexpr size_t kStepsShown = 200;
constexpr size_t kNodesUnfolded = 8;

void readProfile(const Job& job, const fs::path& folder, const fs::path& merged, Timelines& timelines) {
  const auto isOfJob = [&](hid_t file) {
    const Origin origin = Origin::of(file, job.id);
    return origin == Origin{job.id} || origin == Origin{job.id, job.submitted, job.restarts};
  };
  const Activity activity("Reading the profile");
  std::set<std::pair<std::string, std::string>> seen;
  for (const NodeFile& input :
       folder.empty() ? std::vector<NodeFile>() : findNodeFiles(folder / job.request->user.name, job.id)) {
    try {
      withFile(input.path, [&](hid_t file) {
        if (isOfJob(file) && seen.emplace(input.step, input.node).second) {
          timelines.add(input.node, h5::Handle(H5Gopen2(file, input.node.c_str(), H5P_DEFAULT)));
        }
      });
    } catch (const Error& error) {
      commands::inform(fmt::format("leaving out {}", error.what()));
    }
  }
  if (merged.empty()) {
    return;
  }
  withFile(merged, [&](hid_t file) {
    if (!isOfJob(file)) {
      throw Error("it is the profile of another job or attempt");
    }
    forEachNode(file, [&](const std::string& step, const std::string& node, hid_t group) {
      if (!seen.contains({step, node})) {
        timelines.add(node, group);
      }
    });
  });
}

std::string tableOfSteps(const Job& job, const std::vector<StepRecord>& steps, Time now) {
  std::vector<const commands::RecordField*> fields;
  std::string html = "<h2>Steps</h2><table><tr>";
  for (const std::string_view name : {"JobID", "JobName", "State", "NNodes", "NTasks", "Elapsed", "TotalCPU", "MaxRSS",
                                      "MaxDiskRead", "MaxDiskWrite", "ConsumedEnergy"}) {
    fields.push_back(&*std::ranges::find(commands::recordFields(), name, &commands::RecordField::name));
    html += fmt::format("<th>{}", name);
  }
  for (const StepRecord& step : std::views::take(steps, kStepsShown)) {
    html += "\n<tr>";
    for (const commands::RecordField* field : fields) {
      html += "<td>" + asHtml(field->text(RecordRow{{&job, now, 'M'}, &step}));
    }
  }
  return html + "</table>\n" +
         (steps.size() > kStepsShown ? fmt::format("<p>sacct has {} more.</p>\n", steps.size() - kStepsShown) : "");
}

Words ticksOf(const Timelines& timelines) {
  Words labels(timelines.periods());
  const Seconds length = timelines.periods() * timelines.period();
  Seconds step = 1;
  for (size_t i = 0; step * 6 < length; ++i) {
    constexpr auto kSteps =
        std::to_array<Seconds>({2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21600, 43200, 86400});
    step = i < kSteps.size() ? kSteps.at(i) : step * 2;
  }
  for (Seconds time = 0; time < length; time += step) {
    labels[time / timelines.period()] = formatShortDuration(time);
  }
  return labels;
}

std::string sectionOf(const std::string& name, const NodeCourse& course, const Words& ticks, bool isUnfolded) {
  std::string html = fmt::format("<details{}><summary><b>{}</b>", isUnfolded ? " open" : "", asHtml(name));
  html += course.curves[kCpus].empty() ? ""
                                       : fmt::format(": {:.1f} CPU seconds, and {:.1f} MB in its largest task",
                                                     course.cpuSeconds, course.largestTask);
  html += "</summary>\n";
  const std::string wide = course.isShared ? " (whole node, shared with other jobs)" : " (whole node)";
  using Lines = std::vector<std::pair<Curve, const char*>>;
  for (const auto& [title, lines] : {std::pair<std::string, Lines>("CPUs in use", {{kCpus, ""}}),
                                     {"Memory, MB", {{kMemory, ""}}},
                                     {"I/O, MB/s", {{kRead, "read"}, {kWritten, "written"}}},
                                     {"Lustre, MB/s" + wide, {{kLustreRead, "read"}, {kLustreWritten, "written"}}},
                                     {"Network, MB/s" + wide, {{kNetworkIn, "in"}, {kNetworkOut, "out"}}},
                                     {"Power, W" + wide, {{kPower, ""}}}}) {
    plots::Plot plot{title, "time since the job's start", ticks};
    for (const auto& [curve, label] : lines) {
      plot.lines.push_back(course.curves.at(curve));
      plot.names.emplace_back(label);
    }
    html += plot.lines[0].empty() ? fmt::format("<p>{}: not measured.</p>\n", title.substr(0, title.find(',')))
                                  : plots::figureOf(plot);
  }
  return html + "</details>\n";
}

std::string nodeSections(const Timelines& timelines) {
  auto names = std::ranges::to<Words>(std::views::keys(timelines.nodes()));
  std::ranges::sort(names, isNaturallyBefore);
  std::string html = "<h2>Nodes</h2>\n";
  const Words ticks = ticksOf(timelines);
  for (const std::string& name : names) {
    html += sectionOf(name, timelines.nodes().at(name), ticks, names.size() <= kNodesUnfolded || name == names[0]);
  }
  return html + (names.empty()
                     ? "<p>No profile was found. For plots, run the job with <code>--profile=all</code>.</p>\n"
                     : "");
}

}  // namespace

int report(const Arguments& arguments) {
  fs::path merged;
  fs::path output;
  fs::path folder;
  const Arguments operands = parseFlags({{"input", 'i', "FILE", "A merged profile", store(merged)},
                                         {"profiledir", 'p', "DIR", "In place of ProfileHDF5Dir", store(folder)},
                                         {"output", 'o', "FILE", "In place of job_JOB.html", store(output)}},
                                        kUsage, arguments);
  if (operands.size() != 1) {
    throw UsageError("name one job");
  }
  commands::Client client;
  const commands::JobList list = commands::findJobs(client, Selector::parse(operands[0]));
  const Job& job = list.jobs[0];
  if (list.jobs.size() > 1 || !job.run) {
    throw Error("{}", list.jobs.size() > 1 ? fmt::format("that is an array; name one task, as in {}", job.label())
                                           : "the job has not run");
  }
  const std::string stem = fmt::format("job_{}", job.id);
  merged = merged.empty() && fs::exists(stem + ".h5") ? stem + ".h5" : merged.native();
  output = output.empty() ? stem + ".html" : output.native();
  Timelines timelines(job.run->start, job.ended != 0 ? job.ended : list.now);
  readProfile(job, folder.empty() ? commands::fetchSetting(client, "ProfileHDF5Dir") : folder.native(), merged,
              timelines);

  std::string html = plots::pageHead(fmt::format("Job {}: {}", job.label(), job.name)) + "<table class=facts>\n";
  for (const auto& [label, text] : commands::describeEfficiency(client, job, list.now)) {
    html += fmt::format("<tr><th>{}<td>{}\n", label, asHtml(text));
  }
  std::vector<StepRecord> steps = commands::fetchSteps(client, {job});
  if (job.request->isBatch) {
    steps.insert(steps.begin(), scriptOf(job));
  }
  writeFile(output, html + "</table>\n" + tableOfSteps(job, steps, list.now) + nodeSections(timelines));
  if (timelines.nodes().empty()) {
    commands::inform("no profile was found, so the page has no plots; see --profile and --input");
  }
  fmt::print("{}\n", output.native());
  return 0;
}

}  // namespace berth::profiles

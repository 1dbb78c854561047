#include <unistd.h>

#include <csignal>

#include "common/parallel.hpp"
#include "common/text.hpp"
#include "daemons/commands/accounting/history.hpp"
#include "daemons/commands/program.hpp"
#include "daemons/host/json_list.hpp"
#include "daemons/host/users.hpp"
#include "daemons/profiles/commands.hpp"
#include "daemons/profiles/extract.hpp"
#include "daemons/profiles/merge.hpp"

namespace berth::profiles {
namespace {

using Text = const std::string&;

constexpr Usage kUsage{
    "sh5util [OPTION]... -j JOB[.STEP]\n\nMerges the files that a job's nodes wrote for --profile into job_JOB.h5, and "
    "then "
    "removes them. With -E, -I or -L it reads that file.",
    "sh5util -j 1234\nsh5util -j 1234 -E -s Tasks -l Node:TimeSeries -o tasks.csv\nsh5util -j 1234 -I -s Energy -d "
    "Power"};

enum class Mode : uint8_t { kMerge, kExtract, kItem, kList };

struct Options {
  Mode mode = Mode::kMerge;
  std::optional<Selector> job;
  Selection selection;
  bool asTotals = true;
  std::string item;
  fs::path output;
  fs::path folder;
  std::string user;
  bool keepsFiles = false;
};

void chooseSeries(Selection& selection, const std::string& text) {
  const bool isOneTask = toLower(text).starts_with("task_");
  const std::string name =
      oneOf(isOneTask ? "task" : text, {"energy", "filesystem", "lustre", "network", "task", "tasks"});
  selection.task = isOneTask ? std::to_string(parseCount(text.substr(text.find('_') + 1))) : "";
  selection.series = name == "lustre" ? "filesystem" : name + (name == "task" ? "s" : "");
  selection.series[0] = toUpper(selection.series)[0];
}

// Files are named by a job's own id, which for an array's task only the controller knows.
JobId idOf(const Selector& selector) {
  if (selector.tasks.empty()) {
    return selector.id;
  }
  commands::Client client;
  const commands::JobList list = commands::findJobs(client, selector);
  return list.jobs.size() == 1 ? list.jobs[0].id : throw Error("name only one task of the array");
}

fs::path folderOf(const Options& options) {
  fs::path top = options.folder;
  if (top.empty()) {
    commands::Client client;
    top = commands::fetchSetting(client, "ProfileHDF5Dir");
  }
  if (top.empty()) {
    throw Error("berth.conf has no ProfileHDF5Dir; name the folder with -p");
  }
  const uint32_t uid = ::geteuid();
  return top / (options.user.empty() ? userName(uid) : options.user);
}

// When the disk is full, HDF5 1.10 crashes as it tidies up.
void explainCrashes(const fs::path& output, const MergeLock& held) {
  static const std::string lock = held.path();
  static const std::string draft = draftOf(output);
  static const std::string message = fmt::format(
      "sh5util: error: the HDF5 library has crashed, as it does if there is no room for {} or an input is damaged. No "
      "file was changed\n",
      output.native());
  std::signal(SIGXFSZ, SIG_IGN);
  for (const int fatal : {SIGSEGV, SIGABRT, SIGFPE, SIGHUP, SIGINT, SIGTERM}) {
    std::signal(fatal, [](int number) {
      ::unlink(draft.c_str());
      ::unlink(lock.c_str());
      std::ignore = ::write(STDERR_FILENO, message.data(),
                            number == SIGHUP || number == SIGINT || number == SIGTERM ? 0 : message.size());
      ::_exit(1);
    });
  }
}

int mergeFiles(const Options& options, JobId job, const fs::path& output) {
  const fs::path folder = folderOf(options);
  const MergeLock lock(output);
  explainCrashes(output, lock);
  std::vector<NodeFile> files = findNodeFiles(folder, job);
  std::erase_if(files, [&](const NodeFile& file) {
    return !options.selection.step.empty() && file.step != options.selection.step;
  });
  if (files.empty()) {
    throw Error("{} has no files of job {}; they are merged already, or it ran without --profile, or it needs --user",
                folder.native(), job);
  }
  commands::inform(fmt::format("Merging node-step files into {}", output.native()));
  const Merged merged = merge(job, files, output);
  if (!options.keepsFiles) {
    constexpr unsigned kAtOnce = 8;  // each waits for the disk or the file server
    forEachInParallel(merged.finished.size(), kAtOnce, [&](size_t i) { fs::remove(merged.finished[i]); });
  }
  std::ranges::for_each(merged.remarks, commands::inform);
  std::ranges::for_each(merged.problems, commands::complain);
  return merged.problems.empty() ? 0 : 1;
}

// A mistake leaves a file that is there as it was.
void writeCsv(const Options& options, const fs::path& output) {
  if (std::error_code absent; fs::equivalent(output, options.selection.input, absent)) {
    throw Error("the output would replace the profile; choose another with -o");
  }
  const File text = File::inMemory();
  std::string summary;
  if (options.mode == Mode::kExtract) {
    extractSeries(options.selection, options.asTotals, text);
  } else {
    summary = extractItem(options.selection, options.item, text);
  }
  File file = output == "-" ? commands::ownStream(STDOUT_FILENO) : File::create(output);
  text.rewind();
  text.readBlocks([&](std::string_view block) { file.write(block); });
  file.close();
  if (output != "-") {
    commands::inform(
        fmt::format("Extracted job data from {} into {}", options.selection.input.native(), output.native()));
    fmt::print("{}", summary);
  }
}

void printItems(const Selection& selection, JsonList& json) {
  for (const std::string& item : listItems(selection)) {
    json.isWanted() ? json.add({{"Item", item}}) : fmt::print("{}\n", item);
  }
  json.finish();
}

}  // namespace

int sh5util(const Arguments& arguments) {
  Options options;
  Selection& selection = options.selection;
  const auto choose = [&](Mode mode) { return [&options, mode](Text) { options.mode = mode; }; };
  JsonList json;
  const Flags flags = {
      {"jobs", 'j', "JOB[.STEP]", "The job, or one of its steps", store(options.job, Selector::parse)},
      {"profiledir", 'p', "DIR", "In place of ProfileHDF5Dir", store(options.folder)},
      {"user", 'u', "NAME", "Whose job it is, if not yours", store(options.user)},
      {"savefiles", 'S', "", "Keep the nodes' files", setTo(options.keepsFiles)},
      {"extract", 'E', "", "Write a series as CSV, by default into extract_JOB.csv", choose(Mode::kExtract)},
      {"item-extract", 'I', "", "Write one item of every node or task side by side, as CSV", choose(Mode::kItem)},
      {"list", 'L', "", "List the items of a series", choose(Mode::kList)},
      json.flag(),
      {"series", 's', "NAME", "Energy, Filesystem, Network, Tasks (the default) or Task_N",
       [&](Text value) { chooseSeries(selection, value); }},
      {"level", 'l', "LEVEL", "Node:Totals (the default) or Node:TimeSeries",
       [&](Text value) { options.asTotals = oneOf(value, {"node:totals", "node:timeseries"}) == "node:totals"; }},
      {"data", 'd', "ITEM", "The item, for -I", store(options.item)},
      {"node", 'N', "NAME", "Only this node", [&](Text value) { selection.node = value == "*" ? "" : value; }},
      {"input", 'i', "FILE", "The merged file, in place of job_JOB.h5", store(selection.input)},
      {"output", 'o', "FILE", "The file to write; for CSV, - is standard output", store(options.output)},
      {"verbose", 'v', "", "", [](Text) {}}};
  selection.series = "Tasks";
  if (!parseFlags(flags, kUsage, arguments).empty() ||
      (!options.job && (options.mode == Mode::kMerge || selection.input.empty()))) {
    throw UsageError("name one job with -j");
  }
  if (options.mode == Mode::kItem && options.item.empty()) {
    throw UsageError("name the item with -d; -L lists them");
  }
  if (json.isWanted() && options.mode != Mode::kList) {
    throw UsageError("only -L takes --json");
  }
  const JobId job = options.job ? idOf(*options.job) : 0;
  const std::string merged = fmt::format("job_{}.h5", job);
  selection.step = options.job && options.job->step ? nameOfStep(*options.job->step) : "";
  selection.input = selection.input.empty() ? merged : selection.input.native();
  const auto outputOr = [&](const std::string& usual) {
    return options.output.empty() ? fs::path(usual) : options.output;
  };
  if (options.mode == Mode::kMerge) {
    return mergeFiles(options, job, outputOr(merged));
  }
  if (options.mode == Mode::kList) {
    printItems(selection, json);
  } else {
    writeCsv(options, outputOr(options.mode == Mode::kExtract
                                   ? fmt::format("extract_{}.csv", job)
                                   : fmt::format("{}_{}_{}.csv", selection.series, options.item, job)));
  }
  return 0;
}

}  // namespace berth::profiles

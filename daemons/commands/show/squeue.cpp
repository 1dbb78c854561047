#include <unistd.h>

#include "daemons/commands/program.hpp"
#include "daemons/commands/show/job_query.hpp"
#include "daemons/commands/show/squeue_fields.hpp"

namespace berth::commands {
namespace {

constexpr Usage kUsage{"squeue [OPTION]...", "squeue --me\nsqueue -t pending -o '%.10i %j %r'"};

struct Options {
  JobFilter filter;
  bool showsAllStates = false;
  std::string sort = "P,t,-p";
  TableStyle style;
  bool isLong = false;
  bool showsStart = false;
  bool listsTasks = false;
  Seconds interval = 0;
  char unit = 0;
};

Options parse(const Arguments& arguments) {
  Options options;
  using Text = const std::string&;
  Flags flags = filterFlags(options.filter, "unpAwqR");
  flags.insert(
      flags.end(),
      {{"jobs", 'j', "[JOB,...]", "Only these jobs", store(options.filter.jobs, Selector::parseList)},
       {"states", 't', "STATE,...|all", "Only jobs in these states",
        [&](Text value) {
          options.filter.states = parseStates(value);
          options.showsAllStates = options.filter.states.empty();
        },
        "STATES"},
       {"format", 'o', "FORMAT", "Fields by letter, as in '%.10i %j'", store(options.style.layout, Layout::parseShort),
        "FORMAT"},
       {"Format", 'O', "FORMAT", "Fields by name, as in jobid:10,name", store(options.style.layout, Layout::parseLong),
        "FORMAT2"},
       helpFormatFlag(queueFields()),
       {"sort", 'S', "KEYS", "Sort by these letters; - reverses one", store(options.sort), "SORT"},
       {"long", 'l', "", "Show more", setTo(options.isLong)},
       {"start", 0, "", "Show pending jobs, with the times at which they should start", setTo(options.showsStart)},
       {"array", 'r', "", "One line for each task of an array", setTo(options.listsTasks), "ARRAY"},
       {"iterate", 'i', "SECONDS", "Again and again", store(options.interval, parsePositive)},
       {"noconvert", 0, "", "Show memory in M", [&](Text) { options.unit = 'M'; }},
       {"users", 0, "X", "", flags[0].apply},
       {"all", 'a', "", "", [](Text) {}}});
  flags.append_range(options.style.flags());
  options.style.takeVariables(flags, "SQUEUE_");
  for (const std::string& operand : parseFlags(flags, kUsage, arguments)) {
    options.filter.jobs.append_range(Selector::parseList(operand));
  }
  if (options.showsStart && options.filter.states.empty() && !options.showsAllStates) {
    options.filter.states = {JobState::kPending};
    options.sort = "S,i";
  }
  return options;
}

Layout layoutOf(const Options& options) {
  std::string_view format = "%.18i %.9P %.8j %.8u %.2t %.10M %.6D %R";
  format = options.isLong ? "%.18i %.9P %.8j %.8u %.8T %.10M %.9l %.6D %R" : format;
  format = options.showsStart ? "%.18i %.9P %.8j %.8u %.2t %.19S %.6D %20Y %R" : format;
  format = options.style.json.isWanted() ? "%all" : format;
  Layout layout = options.style.layoutOr(format);
  resolve(layout, queueFields());
  return layout;
}

void show(Client& client, const Options& options, const Layout& layout) {
  const JobFilter& filter = options.filter;
  const bool wantsEnded = options.showsAllStates || std::ranges::any_of(filter.states, [](JobState state) {
                            return state > JobState::kCompleting && state != JobState::kSuspended;
                          });
  const bool withDetails =
      options.sort.find_first_of("okwZ") != std::string::npos ||
      std::ranges::any_of(layout.columns, [](const Column& column) { return queueFields()[column.field].isSpecial; });
  const bool withStarts = options.sort.find_first_of("SeY") != std::string::npos ||
                          std::ranges::any_of(layout.columns, [](const Column& column) {
                            return std::string_view("SeY").contains(queueFields()[column.field].letter);
                          });
  JobList list = JobList::fetch(client, filter, {withDetails, withStarts},
                                wantsEnded ? ListJobs::Source::kRecentlyEnded : ListJobs::Source::kQueue);
  list.dropEarlierAttempts();
  if (list.jobs.empty() && filter.jobs.size() == 1 &&
      JobList::fetch(client, {{{filter.jobs[0].id}}}, {}, ListJobs::Source::kRecentlyEnded).jobs.empty()) {
    throw Error("Invalid job id specified");
  }
  list.narrowArrays(filter.jobs, options.listsTasks);
  std::vector<JobRow> rows(list.jobs.size());
  std::ranges::transform(list.jobs, rows.begin(), [&](const Job& job) { return JobRow{&job, list.now, options.unit}; });
  sortRows(rows, queueFields(), options.sort);
  if ((options.isLong || options.interval > 0) && options.style.showsHeadings()) {
    fmt::print("{}\n", formatTime(list.now, "%a %b %d %H:%M:%S %Y"));
  }
  printTable(layout, queueFields(), rows, options.style);
}

}  // namespace

int squeue(const Arguments& arguments) {
  const Options options = parse(arguments);
  const Layout layout = layoutOf(options);
  Client client;
  for (show(client, options, layout); options.interval > 0; show(client, options, layout)) {
    fmt::print("\n");
    std::fflush(stdout);
    ::sleep(static_cast<unsigned>(options.interval));  // NOLINT(concurrency-mt-unsafe): there is one thread
  }
  return 0;
}

}  // namespace berth::commands

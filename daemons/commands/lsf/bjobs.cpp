// bjobs and bkill.
#include <sys/wait.h>
#include <unistd.h>

#include "common/text.hpp"
#include "daemons/commands/foreign/foreign.hpp"
#include "daemons/commands/lsf/output.hpp"
#include "daemons/commands/program.hpp"
#include "daemons/commands/submit/script.hpp"
#include "daemons/host/users.hpp"

namespace berth::commands {
namespace {

using Text = const std::string&;
using R = const JobRow&;

constexpr int kFailure = 255;  // LSF's

std::string stateOf(R row) {
  switch (row->shownState()) {
    case JobState::kPending:
      return row->hold == Reason::kNone ? "PEND" : "PSUSP";
    case JobState::kRunning:
    case JobState::kCompleting:
      return "RUN";
    case JobState::kSuspended:
      return row->run->awaitsAdmin ? "USUSP" : "SSUSP";
    case JobState::kCompleted:
      return "DONE";
    default:
      return "EXIT";
  }
}

std::string indexOf(R row) { return row->array ? fmt::format("[{}]", row->array->lowestTask()) : ""; }

std::string hostsOf(R row) {
  Words hosts;
  for (size_t i = 0; row->run && i < row->run->shares.size(); ++i) {
    const Share& share = row->run->shares[i];
    hosts.push_back(share.tasks > 1 ? fmt::format("{}*{}", share.tasks, share.node) : share.node);
  }
  return join(hosts, ":");
}

std::string timeOf(Time time) { return time == 0 ? "" : formatTime(time, "%b %e %H:%M"); }

std::string exitCodeOf(R row) {
  const int status = row->run ? row->run->status : 0;
  return stateOf(row) != "EXIT" || status == 0
             ? ""
             : std::to_string(WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status));
}

constexpr auto kFields = std::to_array<LsfField<JobRow>>({
    {"jobid", "id", [](R row) { return std::to_string(row->family()); }},
    {"jobindex", "", [](R row) { return std::to_string(row->array ? row->array->lowestTask() : 0); }},
    {"user", "", [](R row) { return row.request().user.name; }},
    {"stat", "", stateOf},
    {"queue", "", [](R row) { return row.partition(); }},
    {"from_host", "", [](R row) { return row.details().submitHost; }},
    {"exec_host", "", hostsOf},
    {"first_host", "", [](R row) { return row->run ? row->run->shares.at(0).node : ""; }},
    {"job_name", "name", [](R row) { return row->name + indexOf(row); }},
    {"proj_name", "project", [](R row) { return row.request().account; }},
    {"slots", "nalloc_slot", [](R row) { return row->run ? std::to_string(row.cpus()) : ""; }},
    {"submit_time", "", [](R row) { return timeOf(row->submitted); }},
    {"start_time", "", [](R row) { return timeOf(row->run ? row->run->start : 0); }},
    {"finish_time", "", [](R row) { return timeOf(row->ended); }},
    {"run_time", "", [](R row) { return fmt::format("{} second(s)", row->elapsed(row.now)); }},
    {"exit_code", "", exitCodeOf},
    {"exit_reason", "", [](R row) { return stateOf(row) == "EXIT" ? std::string(nameOf(row->state)) : ""; }},
    {"pend_reason", "", [](R row) { return row->state == JobState::kPending ? std::string(nameOf(row->reason)) : ""; }},
    {"exec_cwd", "", [](R row) { return row.details().workFolder; }},
    {"output_file", "", [](R row) { return row.file(1); }},
    {"error_file", "", [](R row) { return row.file(2); }},
});

void printUsual(const std::vector<JobRow>& rows, bool hasHeading, bool isWide, bool withReasons) {
  constexpr std::string_view kLine = "{:7} {:7} {:5} {:10} {:11} {:11} {:10} {}\n";
  if (hasHeading) {
    fmt::print(kLine, "JOBID", "USER", "STAT", "QUEUE", "FROM_HOST", "EXEC_HOST", "JOB_NAME", "SUBMIT_TIME");
  }
  for (R row : rows) {
    const std::string name = row->name + indexOf(row);
    const std::string hosts = hostsOf(row);
    fmt::print(kLine, std::to_string(row->family()), row.request().user.name, stateOf(row), row.partition(),
               row.details().submitHost, isWide && hosts.empty() ? "-" : hosts,
               isWide || name.size() <= 10 ? name : "*" + name.substr(name.size() - 9), timeOf(row->submitted));
    if (withReasons && row->state == JobState::kPending) {
      fmt::print(" {};\n", nameOf(row->reason));
    }
  }
}

void printLong(R row) {
  fmt::print("\nJob <{}{}>, Job Name <{}>, User <{}>, Status <{}>, Queue <{}>\n", row->family(), indexOf(row),
             row->name + indexOf(row), row.request().user.name, stateOf(row), row.partition());
  for (const LsfField<JobRow>& field : kFields) {
    const std::string text = field.text(row);
    fmt::print("  {:12} {}\n", field.name, text.empty() ? "-" : printable(text));
  }
}

// The flags by which bjobs and bkill choose jobs.
struct Choice {
  JobFilter filter;
  bool namesUsers = false;
  std::optional<std::string> name;

  Flags flags() {
    Flags all = {{"u", 'u', "NAME|all", "This user's jobs, in place of your own",
                  [this](Text value) {
                    filter.users = value == "all" ? std::vector<uint32_t>() : parseUsers(value);
                    namesUsers = true;
                  }},
                 {"q", 'q', "QUEUE", "Only those in this queue", [this](Text value) { filter.partitions = {value}; }},
                 {"J", 'J', "NAME", "Only those with this name, which may end in *", store(name)},
                 {"P", 'P', "NAME", "Only those of this account", [this](Text value) { filter.accounts = {value}; }},
                 {"m", 'm', "HOST", "Only those on this node", [this](Text value) { filter.nodes = {value}; }}};
    refuseEmptyValues(all);
    return all;
  }

  void takeIds(const Arguments& operands) {
    std::ranges::transform(operands, std::back_inserter(filter.jobs), parseForeignId);
    if (!namesUsers && filter.jobs.empty()) {
      filter.users = {::geteuid()};
    }
  }

  [[nodiscard]] bool hasName(R row) const {
    if (const size_t open = name.value_or("").find('['); name && open != std::string::npos) {
      return row->name == name->substr(0, open) &&
             row->isNamedBy(parseForeignId(std::to_string(row->family()) + name->substr(open)));
    }
    return !name || row->name == *name ||
           (name->ends_with('*') && row->name.starts_with(name->substr(0, name->size() - 1)));
  }
};

// It complains of those that are not.
std::vector<Selector> queuedJobs(Client& client, const JobFilter& filter, const Words& ids) {
  const Listing listing(client, filter, false, false);
  std::vector<Selector> found;
  for (size_t i = 0; i < filter.jobs.size(); ++i) {
    if (listing.has(filter.jobs[i])) {
      found.push_back(filter.jobs[i]);
    } else {
      JobFilter same = filter;
      same.jobs = {filter.jobs[i]};
      const bool hasEnded = !Listing(client, same, true, false).rows.empty();
      fmt::print(stderr, "Job <{}>: {}\n", ids[i], hasEnded ? "Job has already finished" : "No matching job found");
    }
  }
  return found;
}

// All of them, or else the newest.
std::vector<Selector> chosenJobs(Client& client, const Choice& choice, bool isForAll) {
  const bool namesTasks = choice.name.value_or("").contains('[');
  const Listing listing(client, choice.filter, false, namesTasks);
  std::vector<Selector> found;
  for (R row : listing.rows) {
    const bool isTask = row->array && (namesTasks || !choice.filter.nodes.empty());
    if (choice.hasName(row) && (isTask || found.empty() || found.back().id != row->family())) {
      found.push_back({row->family(), isTask ? IndexSet::range(row->array->lowestTask(), 1) : IndexSet()});
    }
  }
  const JobId newest = found.empty() ? 0 : found.back().id;
  std::erase_if(found, [&](const Selector& job) { return !isForAll && job.id != newest; });
  return found;
}

}  // namespace

int bjobs(const Arguments& arguments) {
  constexpr auto kRefused = std::to_array<std::pair<std::string_view, std::string_view>>(
      {{"A", "use squeue"}, {"g=", ""}, {"sum", "use bqueues"}, {"W", "use sacct"}, {"UF", "use -l"}});
  Choice choice;
  std::string style;  // the letters of the flags
  LsfOutput output("bjobs", "JOBS", kFields);
  const auto letter = [&](const char* name, std::string_view help) {
    return Flag{name, name[0], "", help, [&style, name](Text) { style += name; }};
  };
  Flags flags = choice.flags();
  flags.insert(flags.end(), {letter("a", "Also those that have ended lately"), letter("d", "Only those"),
                             letter("p", "Only those that wait, with the reasons"), letter("r", "Only those that run"),
                             letter("s", "Only those that are suspended"), letter("l", "Show all of each"),
                             letter("w", "Do not cut names short")});
  flags.append_range(output.flags());
  addRefusals(flags, kRefused);
  const Arguments ids =
      parseFlags(flags,
                 {.synopsis = "bjobs [OPTION]... [JOB | JOB[INDEX]]...",
                  .examples = "bjobs\nbjobs -u all -p\nbjobs -noheader -o 'jobid stat exit_code' 1234",
                  .hasOneDash = true},
                 arguments);
  choice.takeIds(ids);
  Client client;
  const bool withEnded = !ids.empty() || style.contains('a') || style.contains('d');
  const Listing listing(client, choice.filter, withEnded, true, {.details = true});
  std::vector<JobRow> rows = listing.rows;
  std::erase_if(rows, [&](R row) {
    const std::string state = stateOf(row);
    return !choice.hasName(row) ||
           (style.find_first_of("dprs") != std::string::npos &&
            !(style.contains('d') && (state == "DONE" || state == "EXIT")) &&
            !(style.contains('p') && state.starts_with('P')) && !(style.contains('r') && state == "RUN") &&
            !(style.contains('s') && state.ends_with("SUSP")));
  });
  if (rows.empty() && ids.empty() && !output.isJson()) {
    fmt::print(stderr, "No {}job found\n", withEnded ? "" : "unfinished ");
  } else if (style.contains('l') && !output.isJson()) {
    std::ranges::for_each(rows, printLong);
  } else if (output.isChosen()) {
    output.print(kFields, rows);
  } else {
    printUsual(rows, output.hasHeading() && !rows.empty(), style.contains('w'), style.contains('p'));
  }
  int status = 0;
  for (size_t i = 0; i < ids.size(); ++i) {
    if (!listing.has(choice.filter.jobs[i])) {
      fmt::print(stderr, "Job <{}> is not found\n", ids[i]);
      status = kFailure;
    }
  }
  return status;
}

int bkill(const Arguments& arguments) {
  Choice choice;
  int signal = 0;
  Flags flags = choice.flags();
  flags.insert(flags.end(), {{"s", 's', "SIGNAL", "Send this to all of its processes, and do not end it",
                              store(signal, parseSignal)},
                             {"r", 'r', "", "", accept},
                             {"b", 'b', "", "", accept}});
  Arguments ids =
      parseFlags(flags,
                 {.synopsis = "bkill [OPTION]... [JOB | JOB[INDEX] | 0]...\n\n0 is all of your jobs that the options "
                              "choose. With no JOB, it is the newest of those.",
                  .examples = "bkill 1234 '1240[3]'\nbkill -J 'sweep*' 0\nbkill -s USR1 1234",
                  .hasOneDash = true},
                 arguments);
  const bool isForAll = std::erase(ids, "0") > 0;
  const JobFilter& filter = choice.filter;
  if (ids.empty() && !isForAll && !choice.name && !choice.namesUsers && filter.partitions.empty() &&
      filter.nodes.empty()) {
    throw UsageError("Job ID or one of '-m', '-u', '-q' and '-J' must be specified");
  }
  if (choice.name && !ids.empty()) {
    throw UsageError("give either -J or ids");
  }
  choice.takeIds(isForAll ? Arguments() : ids);
  Client client;
  const std::vector<Selector> targets =
      filter.jobs.empty() ? chosenJobs(client, choice, isForAll) : queuedJobs(client, filter, ids);
  int status = targets.size() < filter.jobs.size() ? kFailure : 0;
  if (filter.jobs.empty() && targets.empty()) {
    fmt::print(stderr, "No matching job found\n");
    return kFailure;
  }
  for (const Selector& target : targets) {
    const Done done = client.cancel(
        {{{target}}, signal == 0 ? std::nullopt : std::optional(Signal{signal, Signal::Target::kEverything})});
    if (report(done) == 0) {
      fmt::print("Job <{}{}> is being {}\n", target.id, target.tasks.empty() ? "" : "[" + target.tasks.text() + "]",
                 signal == 0 ? "terminated" : "signaled");
    } else {
      status = kFailure;
    }
  }
  return status;
}

}  // namespace berth::commands

#include <unistd.h>

#include "common/text.hpp"
#include "daemons/commands/foreign/foreign.hpp"
#include "daemons/commands/foreign/submission.hpp"
#include "daemons/commands/pbs/resources.hpp"
#include "daemons/commands/program.hpp"
#include "daemons/host/users.hpp"
#include "daemons/wire/sockets.hpp"

namespace berth::commands {
namespace {

using Text = const std::string&;

constexpr Usage kUsage{
    .synopsis =
        "qsub [OPTION]... [SCRIPT | -- PROGRAM [ARGUMENT]...]\n\n"
        "Options also come from the script's #PBS lines. With no SCRIPT, it is read from standard input.",
    .examples = "qsub -l select=2:ncpus=4:mem=8gb -l walltime=1:00:00 job.sh\nqsub -l nodes=2:ppn=4 -J 1-100 job.sh",
    .hasOneDash = true};

constexpr auto kRefused =
    std::to_array<std::pair<std::string_view, std::string_view>>({{"I", "use salloc, or srun --pty"},
                                                                  {"X", ""},
                                                                  {"x", ""},
                                                                  {"C=", "write #PBS"},
                                                                  {"F=", "pass values with -v"},
                                                                  {"u=", "a job runs as its submitter"},
                                                                  {"R=", ""},
                                                                  {"G", ""},
                                                                  {"D=", ""},
                                                                  {"T=", ""},
                                                                  {"L=", "use -l"}});

struct Options {
  JobOptions common{.exported = "NONE"};
  PbsResources resources;
  std::string variables;
  bool passesAll = false;
  std::string output;
  std::string errors;
  std::string joined = "n";
  std::string kept;
  std::string shell;
};

// [[[[CC]YY]MM]DD]hhmm[.SS]
Seconds parseStart(std::string_view text) {
  const Words parts = splitFields(text, '.');
  const std::string& digits = parts[0];
  if (!isNumber(replaceAll(text, ".", "")) || parts.size() > 2 || digits.size() < 4 || digits.size() > 12 ||
      digits.size() % 2 != 0) {
    throw Error("write the time as [[[[CC]YY]MM]DD]hhmm[.SS]");
  }
  const std::string whole = formatTime(currentTime(), "%Y%m%d").substr(0, 12 - digits.size()) + digits;
  const std::string clock =
      fmt::format("{}:{}:{}", whole.substr(8, 2), whole.substr(10), parts.size() > 1 ? parts[1] : "00");
  if (digits.size() == 4) {
    return parseDelay(clock);
  }
  const Seconds delay =
      parseDelay(fmt::format("{}-{}-{}T{}", whole.substr(0, 4), whole.substr(4, 2), whole.substr(6, 2), clock));
  if (delay == 0 && digits.size() < 10) {
    throw Error("that has passed; give the year too");
  }
  return delay;
}

// As in afterok:12.server:13[],afterany:14
std::string translateDependency(std::string_view list) {
  Words conditions;
  for (const std::string& item : split(list, ',')) {
    Words parts = splitFields(item, ':');
    parts[0] = replaceAll(parts[0], "array", "");
    if (!std::ranges::contains(Words{"after", "afterok", "afternotok", "afterany"}, parts[0]) || parts.size() < 2) {
      refuse("depend=" + item, "it has after, afterok, afternotok and afterany");
    }
    std::ranges::transform(parts.begin() + 1, parts.end(), parts.begin() + 1,
                           [](Text id) { return parseForeignId(id).text(); });
    conditions.push_back(join(parts, ":"));
  }
  return join(conditions, ",");
}

// A list of dependencies has commas of its own.
void setAttributes(Options& options, Text list) {
  Words items;
  for (const std::string& piece : split(list, ',')) {
    piece.contains('=') || items.empty() ? items.emplace_back(piece) : items.back() += "," + piece;
  }
  for (const std::string& item : items) {
    if (item.starts_with("depend=")) {
      options.common.dependency = translateDependency(item.substr(7));
    } else if (item.starts_with("block=")) {
      options.common.waits = parseYesNo(item.substr(6));
    } else {
      refuse("-W " + item, "it has depend and block");
    }
  }
}

uint32_t parseMailPoints(std::string_view letters) {
  if (letters.find_first_not_of("abejn") != std::string_view::npos) {
    throw Error("write n, or some of a, b, e and j");
  }
  return (letters.contains('a') ? kMailFail : 0) | (letters.contains('b') ? kMailBegin : 0) |
         (letters.contains('e') ? kMailEnd : 0) | (letters.contains('j') ? kMailEachTask : 0);
}

Flags flagsFor(Options& options) {
  Submit& job = options.common.job;
  Flags flags = {
      {"l", 'l', "RESOURCE=VALUE,...", "select, nodes, place, walltime, mem and so on",
       [&](Text value) { options.resources.add(value); }},
      {"N", 'N', "NAME", "The job's name", store(job.name)},
      {"q", 'q', "QUEUE", "The partition",
       [&](Text value) { job.request.partitions = value.substr(0, value.find('@')); }},
      {"A", 'A', "NAME", "The account to charge", store(job.request.account)},
      {"P", 'P', "NAME", "The project, which is kept as its wckey", store(job.details.wckey)},
      {"J", 'J', "FIRST-LAST[:STEP][%N]", "An array", store(options.common.array)},
      {"t", 't', "IDS[%N]", "The same, as in Torque", store(options.common.array)},
      {"o", 'o', "PATH", "The file or folder for standard output", store(options.output)},
      {"e", 'e', "PATH", "That for standard error", store(options.errors)},
      {"j", 'j', "oe|eo|n", "Put both in the first",
       [&](Text value) { options.joined = oneOf(value, {"oe", "eo", "n"}); }},
      {"k", 'k', "oe|doe|n", "Keep them in the home folder; with d, where they would go anyway", store(options.kept)},
      {"v", 'v', "NAME[=VALUE],...", "Variables to pass on", [&](Text value) { options.variables += "," + value; }},
      {"V", 'V', "", "Pass on all variables", setTo(options.passesAll)},
      {"S", 'S', "SHELL", "The shell, in place of your login shell", store(options.shell)},
      {"d", 'd', "DIR", "The working folder, in place of your home", store(job.details.workFolder)},
      {"w", 'w', "DIR", "", store(job.details.workFolder)},
      {"W", 'W', "depend=KIND:JOB|block=true", "Wait for other jobs; or wait for this one, and exit as it does",
       [&](Text value) { setAttributes(options, value); }},
      {"a", 'a', "[[[YY]MM]DD]hhmm", "Start no earlier", store(job.delay, parseStart)},
      {"h", 'h', "", "Wait for scontrol release", setTo(job.isHeld)},
      {"p", 'p', "N", "Its priority; only operators can raise it",
       [&](Text value) { job.request.nice = -parseNice(value); }},
      {"r", 'r', "y|n", "Whether it may run again", store(job.mayRequeue, parseYesNo)},
      {"m", 'm', "abe|n", "Mail on abort, begin and end", store(job.details.mailEvents, parseMailPoints)},
      {"M", 'M', "ADDRESS", "Where to", store(job.details.mailUser)},
      {"z", 'z', "", "Do not print the job's id", setTo(options.common.isQuiet)},
      {"c", 'c', "n", "", [](Text value) { value == "n" ? void() : refuse("checkpoints"); }},
      {"f", 'f', "", "", accept}};
  addRefusals(flags, kRefused);
  return flags;
}

// Torque expands variables in these paths. $PBS_JOBID becomes the job's number.
std::string withVariables(std::string pattern, bool isArray, const fs::path& home) {
  const Written meanings = {{"PBS_JOBID", isArray ? "%A[%a]" : "%j"},
                            {"PBS_JOBNAME", "%x"},
                            {"PBS_ARRAYID", isArray ? "%a" : ""},
                            {"PBS_ARRAY_INDEX", isArray ? "%a" : ""},
                            {"PBS_O_WORKDIR", literalPattern(fs::current_path().native())},
                            {"HOME", literalPattern(home.native())},
                            {"USER", "%u"}};
  for (size_t at = 0; (at = pattern.find('$', at)) != std::string::npos;) {
    const size_t braces = pattern.compare(at, 2, "${") == 0 ? 1 : 0;
    const auto first = pattern.begin() + static_cast<ptrdiff_t>(at + 1 + braces);
    const std::string name(
        first, std::find_if(first, pattern.end(), [](unsigned char c) { return std::isalnum(c) == 0 && c != '_'; }));
    if (!meanings.contains(name)) {
      refuse("$" + name + " in the name of a file");
    }
    pattern.replace(at, 1 + name.size() + (2 * braces), meanings.at(name));
    at += meanings.at(name).size();
  }
  return pattern;
}

// [HOST:]PATH, or a folder for the usual name.
std::string patternFor(const Options& options, char stream, std::string path, const fs::path& home) {
  const bool isKept = options.kept.contains(stream) && !options.kept.contains('d');
  const size_t colon = path.find(':');
  path = colon < path.find('/') ? path.substr(colon + 1) : path;
  const bool isArray = !options.common.array.empty();
  const std::string given = replaceAll(withVariables(literalPattern(path), isArray, home), "^array_index^", "%a");
  const fs::path place =
      isKept ? fs::path(literalPattern(home.native())) : literalPattern(fs::current_path().native()) / fs::path(given);
  if (isKept || path.empty() || path.ends_with('/') || fs::is_directory(replaceAll(place.native(), "%%", "%"))) {
    return (place / literalPattern(replaceAll(options.common.job.name, "/", "_"))).native() +
           fmt::format(".{}{}", stream, isArray ? "%A.%a" : "%j");
  }
  // The tasks of an array would overwrite each other's.
  return place.native() + (isArray && !replaceAll(given, "%%", "").contains("%a") && place != "/dev/null" ? ".%a" : "");
}

Environment submitterVariables(uint64_t threads) {
  Environment variables = {{"PBS_O_HOST", hostName()},
                           {"PBS_O_WORKDIR", fs::current_path()},
                           {"PBS_O_SYSTEM", "Linux"},
                           {"NCPUS", std::to_string(threads)},
                           {"OMP_NUM_THREADS", std::to_string(threads)}};
  for (const std::string name : {"HOME", "LANG", "LOGNAME", "MAIL", "PATH", "SHELL", "TZ"}) {
    if (userEnvironment().contains(name)) {
      variables["PBS_O_" + name] = userEnvironment().at(name);
    }
  }
  return variables;
}

}  // namespace

int qsub(const Arguments& arguments) {
  Options options;
  const Flags flags = flagsFor(options);
  const Arguments operands = parseFlags(flags, kUsage, arguments);
  const bool isProgram = !operands.empty() && std::ranges::contains(arguments, "--");
  if (operands.size() > 1 && !isProgram) {
    throw UsageError("a script takes no arguments; pass values with -v");
  }
  const bool isOnInput = operands.empty() || operands[0] == "-";
  Script script{"#!/bin/sh\nexec " + displayCommand(operands) + "\n"};
  if (!isProgram) {
    script = Script::parse(isOnInput ? readInput() : readFile(operands[0]), Dialect::kPbs);
  }
  options = {};
  script.apply(flags, kUsage);
  parseFlags(flags, kUsage, arguments);
  script.requireNoForeignLine("qsub");

  const Account user = findAccount(::geteuid()).value_or(Account{.home = variable(userEnvironment(), "HOME")});
  Submit& job = options.common.job;
  Details& details = job.details;
  details.dialect = Dialect::kPbs;
  details.command = isOnInput ? "" : fs::absolute(operands[0]);
  details.workFolder = details.workFolder.empty() ? user.home : details.workFolder;
  details.loginShell = options.shell.empty() ? user.shell : options.shell.substr(0, options.shell.find('@'));
  details.loginShell = details.loginShell.empty() ? "/bin/sh" : details.loginShell;
  if (!script.text.starts_with("#!")) {
    script.text.insert(0, "#!" + details.loginShell + "\n");
  }
  if (job.name.empty()) {
    job.name = isOnInput || isProgram ? "STDIN" : fs::path(operands[0]).filename().native();
  }
  const bool isInErrors = options.joined == "eo";
  details.output = patternFor(options, isInErrors ? 'e' : 'o', isInErrors ? options.errors : options.output, user.home);
  details.errors = options.joined == "n" ? patternFor(options, 'e', options.errors, user.home) : "";
  options.common.exported = (options.passesAll ? "ALL" : "NONE") + options.variables;
  Environment variables = submitterVariables(options.resources.applyTo(job));
  if (options.variables.contains(",OMP_NUM_THREADS")) {
    variables.erase("OMP_NUM_THREADS");
  }

  Client client;
  const Submitted submitted = submitForeign(client, options.common, std::move(script.text), variables);
  if (!options.common.isQuiet) {
    fmt::print("{}{}.{}\n", submitted.job, options.common.array.empty() ? "" : "[]", submitted.cluster);
  }
  return options.common.waits ? awaitExitCode(client, submitted.job, options.common) : 0;
}

}  // namespace berth::commands

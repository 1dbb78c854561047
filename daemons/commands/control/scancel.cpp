#include <csignal>

#include "common/text.hpp"
#include "daemons/commands/program.hpp"
#include "daemons/commands/show/job_query.hpp"

namespace berth::commands {

int scancel(const Arguments& arguments) {
  using Text = const std::string&;
  Cancel call;
  int signal = 0;
  Signal::Target target = Signal::Target::kSteps;
  bool isVerbose = false;
  bool isQuiet = false;
  Flags flags = filterFlags(call.filter, "unpAwqR");
  flags.insert(
      flags.end(),
      {{"state", 't', "STATE", "Only jobs that are pending, or running", store(call.filter.states, parseStates)},
       {"signal", 's', "SIGNAL", "Send this to the job's steps, and do not cancel it", store(signal, parseSignal)},
       {"batch", 'b', "", "Signal the script's own process instead", [&](Text) { target = Signal::Target::kScript; }},
       {"full", 'f', "", "Signal all of the job's processes", [&](Text) { target = Signal::Target::kEverything; }},
       {"verbose", 'v', "", "Also mention jobs that have ended or never were", setTo(isVerbose)},
       {"quiet", 'Q', "", "Say nothing of jobs that cannot be cancelled", setTo(isQuiet)},
       {"jobname", 0, "X", "", flags[2].apply}});
  refuseEmptyValues(flags);
  const Usage usage{"scancel [OPTION]... [JOB[_TASK][.STEP]]...",
                    "scancel 1234 1240_[3-9]\nscancel --me --state=pending\nscancel -b -s USR1 1234"};
  for (const std::string& operand : parseFlags(flags, usage, arguments)) {
    requireValue(operand);
    call.filter.jobs.append_range(Selector::parseList(operand));
  }
  const JobFilter& filter = call.filter;
  if (filter.jobs.size() + filter.users.size() + filter.states.size() + filter.names.size() + filter.partitions.size() +
          filter.accounts.size() + filter.nodes.size() + filter.qos.size() + filter.reservations.size() ==
      0) {
    throw Error("No job identification provided");
  }
  if (signal != 0) {
    call.signal = Signal{signal, target};
  }
  const Done done = Client().cancel(call);
  for (const std::string& remark : isVerbose ? done.remarks : Words()) {
    complain(remark);
  }
  return isQuiet && !done.problems.empty() ? 1 : report(done);
}

}  // namespace berth::commands

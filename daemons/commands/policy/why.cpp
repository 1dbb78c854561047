#include "common/text.hpp"
#include "daemons/commands/client.hpp"
#include "daemons/commands/program.hpp"

namespace berth::commands {

int why(const Arguments& arguments) {
  const Arguments jobs =
      parseFlags({},
                 {"berth why JOB\n\nSays what blocks a job, when it should start, and what would start it now.",
                  "berth why 1234\nberth why 1240_7"},
                 arguments);
  if (jobs.size() != 1) {
    throw UsageError("give one job, as in `berth why 1234`");
  }
  for (const std::string& line : split(Client().ask<Done>(Explain{Selector::parse(jobs[0])}).text, '\n')) {
    fmt::print("{}\n", printable(line));
  }
  return 0;
}

}  // namespace berth::commands

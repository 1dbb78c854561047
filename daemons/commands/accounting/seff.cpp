#include <ranges>

#include "common/text.hpp"
#include "daemons/commands/accounting/efficiency.hpp"
#include "daemons/commands/accounting/history.hpp"
#include "daemons/commands/program.hpp"
#include "daemons/host/json_list.hpp"

namespace berth::commands {

int seff(const Arguments& arguments) {
  constexpr Usage kUsage{
      "seff JOB...\n\nShows how much of its CPUs and memory a job used, and what to ask for next time.",
      "seff 1234\nseff 1234_7"};
  JsonList json;
  const std::vector<Selector> selectors = Selector::parseList(join(parseFlags({json.flag()}, kUsage, arguments), ","));
  if (selectors.empty()) {
    throw UsageError("name a job");
  }
  Client client;
  // All are looked up first, so that a wrong id prints nothing.
  const auto find = [&](const Selector& selector) { return findJobs(client, selector); };
  const std::vector<JobList> lists(std::from_range, std::views::transform(selectors, find));
  std::string_view gap;
  for (const JobList& list : lists) {
    for (const Job& job : list.jobs) {
      const auto lines = describeEfficiency(client, job, list.now);
      if (json.isWanted()) {
        json.add({std::from_range, lines});
        continue;
      }
      fmt::print("{}", std::exchange(gap, "\n"));
      for (const auto& [label, text] : lines) {
        fmt::print("{}: {}\n", label, text);
      }
    }
  }
  json.finish();
  return 0;
}

}  // namespace berth::commands

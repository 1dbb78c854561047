#include "daemons/commands/run/allocation.hpp"

#include "daemons/commands/program.hpp"

namespace berth::commands {

std::optional<Awaited> allocate(Client& client, const JobOptions& options) {
  try {
    const auto submitted = client.ask<Submitted>(options.job);
    if (submitted.job == 0) {
      inform(describeTrial(submitted));
      return std::nullopt;
    }
    const bool saysSo = submitted.isWaiting && !options.isQuiet && !options.immediate;
    if (saysSo) {
      inform(fmt::format("job {} queued and waiting for resources", submitted.job));
    }
    client.setPatience(options.immediate && submitted.isWaiting ? std::optional(static_cast<double>(*options.immediate))
                                                                : std::nullopt);
    std::optional<Awaited> awaited;
    try {
      awaited = client.ask<Awaited>(Await{.job = submitted.job, .ownsJob = true});
    } catch (const Unanswered&) {
      if (!options.immediate) {
        throw;
      }
      throw Refused("Requested nodes are busy");
    }
    client.setPatience(std::nullopt);
    if (awaited->job.state != JobState::kRunning) {
      throw Refused("{}", describeEnd(awaited->job));
    }
    if (saysSo) {
      inform(fmt::format("job {} has been allocated resources", submitted.job));
    }
    return awaited;
  } catch (const Refused& refusal) {
    throw Error("Unable to allocate resources: {}", refusal.what());
  }
}

std::string describeEnd(const Job& job) {
  const std::string reason(job.reason == Reason::kDependencyNeverSatisfied ? nameOf(job.reason) : "");
  const std::string why = job.note ? *job.note : reason;
  return fmt::format("Job allocation {} has been revoked: {}{}{}", job.id, nameOf(job.state), why.empty() ? "" : ": ",
                     why);
}

}  // namespace berth::commands

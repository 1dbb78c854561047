#pragma once

#include "daemons/commands/client.hpp"
#include "daemons/commands/submit/job_options.hpp"

namespace berth::commands {

// Submits a job that lasts only as long as the client's connection does, and waits for its nodes. Nothing for a trial.
std::optional<Awaited> allocate(Client& client, const JobOptions& options);

// Why the job ended, if it was not of its own accord.
std::string describeEnd(const Job& job);

}  // namespace berth::commands

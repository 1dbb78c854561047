#pragma once

#include "daemons/commands/submit/job_options.hpp"
#include "daemons/commands/submit/script.hpp"

// What qsub and bsub share.
namespace berth::commands {

// Text for a file name's pattern, in which it stands for itself.
std::string literalPattern(std::string_view text);

void requireFeature(Shape& shape, std::string_view expression);

// The job also gets those variables, and none that another job of PBS or LSF has left in this environment.
Submitted submitForeign(Client& client, JobOptions& options, std::string script, const Environment& variables);

}  // namespace berth::commands

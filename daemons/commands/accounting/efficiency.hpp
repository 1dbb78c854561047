#pragma once

#include "daemons/commands/client.hpp"

namespace berth::commands {

// Labelled lines: what a job had, what it used of that, and what it might ask for. Of a running job, it asks the nodes.
std::vector<std::pair<std::string, std::string>> describeEfficiency(Client& client, const Job& job, Time now);

}  // namespace berth::commands

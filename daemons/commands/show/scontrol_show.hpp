#pragma once

#include "daemons/commands/client.hpp"

namespace berth::commands {

// Each takes a name or a list of them, or nothing for all.
void showJobs(Client& client, const std::string& which, bool isOneLine);
void showNodes(Client& client, const std::string& which, bool isOneLine);
void showPartitions(Client& client, const std::string& which, bool isOneLine);
void showReservations(Client& client, const std::string& which, bool isOneLine);
void showLicenses(Client& client, const std::string& which, bool isOneLine);
void showConfig(Client& client);

}  // namespace berth::commands

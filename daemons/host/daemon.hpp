#pragma once

#include <csignal>

#include "common/process.hpp"
#include "daemons/model/config.hpp"

// What the controller and the agent both do to start.
namespace berth {

constexpr int kParentDied = SIGPWR;

struct DaemonOptions {
  fs::path configFile;
  fs::path folder;  // for all its files, in place of the system's folders
  fs::path logFile;
  bool isPrivate = false;  // serves its own user alone, and dies with its parent
  Arguments arguments;     // that it was started with
};

// Runs a daemon's main function, and logs its failure or its crash.
int runLogged(const char* program, const std::function<int()>& work);
// From now on its files are private, and it has all the descriptors that it may have.
void becomeDaemon(const DaemonOptions& options);

// Tells systemd, if that started it, that it takes calls.
void announceReady();

// Readable by all, if it has to be made.
void makeFolder(const fs::path& folder);
// Also sets its mode, and refuses one that another user could tamper with.
void makeOwnFolder(const fs::path& folder, mode_t mode);

// Appears whole, and with that mode. It is not synced.
void publishFile(const fs::path& file, std::string_view content, mode_t mode);

// Keeps a second daemon out of the folder for as long as the result is open. Waits a moment for one that is dying.
File lockFolder(const fs::path& folder, std::string_view holder);

bool isOnNetworkDisk(const fs::path& path);

}  // namespace berth

#pragma once

#include "common/process.hpp"
#include "daemons/host/run_folders.hpp"

// Where Berth's programs find their files and each other.
namespace berth {

constexpr const char* kControllerSocket = "controller.sock";
constexpr const char* kAgentSocket = "agent.sock";

fs::path ownFolder();
// That of the install which this program is part of.
fs::path ownPrefix();
fs::path defaultConfigFile();

// What an Include line stands for. The tree's own settings file counts as empty while it is not there, since it may
// come with a patch, and so go with its rollback.
std::string readIncluded(const std::string& file);

// Another of Berth's programs, from the same install or build as this one.
fs::path siblingProgram(const std::string& name);

// The sockets that a command may call, best first: BERTH_SOCKET, those in BERTH_DIR, or else the system's.
std::vector<fs::path> socketsToCall(const Environment& environment);

}  // namespace berth

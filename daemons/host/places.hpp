#pragma once

#include "common/process.hpp"
#include "daemons/host/run_folders.hpp"

// Where Berth's programs find their files and each other.
namespace berth {

constexpr const char* kControllerSocket = "controller.sock";
constexpr const char* kAgentSocket = "agent.sock";

fs::path ownFolder();
fs::path defaultConfigFile();

// Another of Berth's programs, from the same install or build as this one.
fs::path siblingProgram(const std::string& name);

// The sockets that a command may call, best first: BERTH_SOCKET, those in BERTH_DIR, or else the system's.
std::vector<fs::path> socketsToCall(const Environment& environment);

}  // namespace berth

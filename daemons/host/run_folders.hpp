#pragma once

// Where the system's daemons keep their sockets.
namespace berth {

constexpr const char* kControllerRunFolder = "/run/berth-controller";
constexpr const char* kAgentRunFolder = "/run/berth-agent";

}  // namespace berth

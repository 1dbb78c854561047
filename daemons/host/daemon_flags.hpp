#pragma once

#include "daemons/host/daemon.hpp"
#include "daemons/host/flags.hpp"

namespace berth {

inline Flags flagsFor(DaemonOptions& options) {
  return {{"config", 'f', "FILE", "berth.conf, in place of the install's", store(options.configFile)},
          {"dir", 0, "DIR", "Keep state, socket, pid file and log here", store(options.folder)},
          {"log", 0, "FILE", "Write the log here", store(options.logFile)},
          {"private", 0, "", "Serve this user alone, and stop when the parent process does", setTo(options.isPrivate)}};
}

}  // namespace berth

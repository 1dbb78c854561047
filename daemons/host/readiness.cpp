#include <systemd/sd-daemon.h>

#include "daemons/host/daemon.hpp"

namespace berth {

// In a file of its own, so that only the daemons load libsystemd.
void announceReady() { ::sd_notify(1, "READY=1"); }

}  // namespace berth

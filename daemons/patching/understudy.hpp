#pragma once

#include "daemons/patching/installation.hpp"

namespace berth::patching {

// For a daemon that is about to become a patched program. While the patch is on trial, a copy of the present one waits
// beside it. If the patch is taken back, that has the daemon restart, or kills it if it hangs; and if the daemon is
// dead and nothing else has started it, it runs `command` itself. The result has to stay open across the exec.
File leaveUnderstudy(const Installation& tree, const Arguments& command, const fs::path& socket);

}  // namespace berth::patching

#include <sys/prctl.h>
#include <unistd.h>

#include "common/error.hpp"
#include "daemons/agent/step/child.hpp"
#include "daemons/agent/step/keeper.hpp"
#include "daemons/agent/step/tasks.hpp"
#include "daemons/host/crash.hpp"
#include "daemons/host/process_tree.hpp"

int main(int count, char** words) {
  using namespace berth;
  try {
    const Arguments arguments(words + 1, words + count);
    ::prctl(PR_SET_NAME, "berth-step");
    // The process that keeps the jobs' systemd unit, and so its cgroup, in being.
    while (arguments == Arguments{"hold"}) {
      ::pause();
    }
    step::blockSignals();
    adoptOrphans();
    if (arguments.size() == 2 && arguments[0] == "keep") {
      reportCrashes("berth-step");
      step::keep(arguments[1]);
    } else if (arguments == Arguments{"tasks"}) {
      step::runTasks();
    } else {
      throw Error("only berth-agent starts this program");
    }
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "berth-step: %s\n", error.what());
    return 1;
  }
}

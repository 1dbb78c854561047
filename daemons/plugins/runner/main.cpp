#include <sys/prctl.h>

#include <csignal>

#include "daemons/host/flags.hpp"
#include "daemons/plugins/runner/library.hpp"
#include "daemons/plugins/runner/roles.hpp"

int main(int count, char** words) {
  using namespace berth;
  try {
    const Arguments arguments(words + 1, words + count);
    const std::string role = arguments.empty() ? "" : arguments[0];
    if (role == "check") {
      for (const std::string& file : std::span(arguments).subspan(1)) {
        plugins::load(file);
      }
    } else if (role == "gather") {
      ::prctl(PR_SET_PDEATHSIG, SIGKILL);  // a plugin may hang, and two must never divide the same energy
      plugins::gather();
    } else if (role == "profile") {
      std::signal(SIGXFSZ, SIG_IGN);
      plugins::profile();
    } else if (role == "completions") {
      ::prctl(PR_SET_PDEATHSIG, SIGKILL);
      plugins::writeCompletions();
    } else if (role == "inventory") {
      ::prctl(PR_SET_PDEATHSIG, SIGKILL);
      plugins::takeInventory();
    } else if (role == "claim") {
      ::prctl(PR_SET_PDEATHSIG, SIGKILL);
      plugins::makeClaim();
    } else if (role == "release") {
      ::prctl(PR_SET_PDEATHSIG, SIGKILL);
      plugins::releaseClaims();
    } else {
      throw Error("the daemons start this program; `berth-plugins check FILE...` tells whether plugins load");
    }
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "berth-plugins: %s\n", error.what());
    return 1;
  }
}

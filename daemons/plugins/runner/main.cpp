#include <sys/prctl.h>

#include <csignal>

#include <algorithm>
#include <array>
#include "daemons/host/flags.hpp"
#include "daemons/plugins/runner/library.hpp"
#include "daemons/plugins/runner/roles.hpp"

namespace {

using namespace berth;

struct Role {
  std::string_view name;
  void (*play)() = nullptr;
  bool diesWithMaster = true;  // a plugin may hang, and two must never do the same work
};

constexpr auto kRoles = std::to_array<Role>({{"gather", plugins::gather},
                                             {"profile", plugins::profile, false},
                                             {"completions", plugins::writeCompletions},
                                             {"inventory", plugins::takeInventory},
                                             {"claim", plugins::makeClaim},
                                             {"release", plugins::releaseClaims}});

}  // namespace

int main(int count, char** words) {
  try {
    const Arguments arguments(words + 1, words + count);
    const std::string name = arguments.empty() ? "" : arguments[0];
    if (name == "check") {
      constexpr Usage kUsage{"berth-plugins check FILE...\n\nFails unless each plugin loads.",
                             "berth-plugins check ./site_energy.so"};
      for (const std::string& file : parseFlags({}, kUsage, {arguments.begin() + 1, arguments.end()})) {
        plugins::load(file);
      }
      return 0;
    }
    const auto* role = std::ranges::find(kRoles, name, &Role::name);
    if (role == kRoles.end()) {
      throw Error("the daemons start this program; `berth-plugins check FILE...` tells whether plugins load");
    }
    if (role->diesWithMaster) {
      ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    }
    role->play();
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "berth-plugins: %s\n", error.what());
    return 1;
  }
}

#include <csignal>

#include "common/build_info.hpp"
#include "common/error.hpp"
#include "daemons/patching/patcher.hpp"

int main(int count, char** words) {
  using namespace berth;
  const std::string job = count > 1 ? words[1] : "";
  try {
    std::signal(SIGPIPE, SIG_IGN);
    const Arguments arguments(words + std::min(count, 2), words + count);
    if (job == "serve") {
      return patching::serve(arguments);
    }
    if (job == "drive") {
      return patching::drive(arguments);
    }
    if (job == "survey") {
      return patching::survey();
    }
    if (job != "--version") {
      throw Error("only the agents, `patchinstall --cluster` and `pversions --cluster` start this program");
    }
    fmt::print("berth {}\n", berthVersion());
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s: %s\n", job == "drive" ? "patchinstall" : "berth-patcher", error.what());
    return 1;
  }
}

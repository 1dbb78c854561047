#include <unistd.h>

#include <algorithm>

#include "common/text.hpp"
#include "daemons/commands/client.hpp"
#include "daemons/patching/patcher.hpp"
#include "daemons/wire/event_loop.hpp"

namespace berth::patching {

int survey() {
  constexpr double kAnswerWait = 3;
  commands::Client client;
  auto view = client.ask<RolloutView>(DescribeRollout{.withDaemons = true, .asksDaemons = true});
  for (const double deadline = loop::now() + kAnswerWait;
       !std::ranges::all_of(view.daemons, &DaemonView::isFresh) && loop::now() < deadline;) {
    ::usleep(static_cast<useconds_t>(5000 + (50 * view.daemons.size())));
    view = client.ask<RolloutView>(DescribeRollout{.withDaemons = true});
  }
  const auto print = [](Words fields) {
    std::ranges::transform(fields, fields.begin(), printable);
    fmt::print("{}\n", join(fields, "\t"));
  };
  for (const auto& [name, build, isFresh, activity] : view.daemons) {
    print({name, isFresh ? "up" : "silent", build.version, build.base, join(build.installed, ","),
           join(build.running, ","), build.isStale ? "stale" : "", activity.empty() ? build.problem : activity});
  }
  for (const std::string& name : view.absent) {
    print({name, "down"});
  }
  return 0;
}

}  // namespace berth::patching

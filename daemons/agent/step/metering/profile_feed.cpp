#include "daemons/agent/step/metering/profile_feed.hpp"

#include "daemons/wire/calls.hpp"

namespace berth::step {
namespace {

constexpr size_t kBacklogLimit = size_t{8} << 20;

}  // namespace

ProfileFeed::ProfileFeed(File socket, const ProfilerSetup& setup)
    : connection_(std::move(socket), kCallLimit,
                  {[this](std::string_view problem) {
                     isClosed_ = problem.empty();
                     note(problem);
                   },
                   [this](const std::string&) {
                     note(isClosed_ ? "" : "its writer has died");
                     if (const loop::Action onDone = std::exchange(onDone_, nullptr)) {
                       onDone();
                     }
                   }}) {
  connection_.send(encode(setup));
}

void ProfileFeed::note(std::string_view problem) { problem_ = problem_.empty() ? problem : problem_; }

void ProfileFeed::send(const ProfileEvent& event) {
  if (connection_.unsent() < kBacklogLimit) {
    connection_.send(encode(event));
  } else {
    note("its writer is too slow, and has missed samples");
  }
}

void ProfileFeed::finish(loop::Action onDone) {
  onDone_ = std::move(onDone);
  connection_.send("");
}

}  // namespace berth::step

#pragma once

#include "daemons/wire/connection.hpp"
#include "daemons/wire/plugin_messages.hpp"

namespace berth::step {

// The way to a job's profiler, which never holds up the keeper.
class ProfileFeed {
 public:
  ProfileFeed(File socket, const ProfilerSetup& setup);

  void send(const ProfileEvent& event);
  // Calls back once the files are closed, or the profiler has gone.
  void finish(loop::Action onDone);

  [[nodiscard]] bool isOpen() const { return connection_.isOpen(); }
  [[nodiscard]] const std::string& problem() const { return problem_; }

 private:
  void note(std::string_view problem);

  std::string problem_;
  bool isClosed_ = false;
  loop::Action onDone_;
  Connection connection_;
};

}  // namespace berth::step

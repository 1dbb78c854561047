#pragma once

#include "daemons/controller/core/cluster.hpp"
#include "daemons/wire/event_loop.hpp"

namespace berth::controller {

// Runs the mail program, one at a time.
class Mailer {
 public:
  void send(const std::string& program, const Mail& mail);

 private:
  void onExit(pid_t child, int status);
  void runNext();

  std::deque<Arguments> waiting_;
  pid_t running_ = 0;
  loop::OnChild onChild_{[this](pid_t child, int status) { onExit(child, status); }};
};

}  // namespace berth::controller

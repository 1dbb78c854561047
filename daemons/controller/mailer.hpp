#pragma once

#include "daemons/controller/core/cluster.hpp"
#include "daemons/wire/connection.hpp"

namespace berth::controller {

// Runs the mail program, one at a time. Mail programs need set-id bits and their spool folders, which the controller's
// systemd unit denies it. So that unit names a socket in BERTH_MAIL_SOCKET, behind which is deliverRelayedMail().
class Mailer {
 public:
  void send(const std::string& program, const Mail& mail);

 private:
  void start(const Arguments& command);
  void onExit(pid_t child, int status);
  void runNext();

  std::deque<Arguments> waiting_;
  pid_t running_ = 0;
  std::unique_ptr<Connection> relay_;
  loop::OnChild onChild_{[this](pid_t child, int status) { onExit(child, status); }};
};

// Sends the one mail that comes on standard input.
void deliverRelayedMail(const std::string& program);

}  // namespace berth::controller

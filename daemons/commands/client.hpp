#pragma once

#include "common/error.hpp"
#include "daemons/wire/calls.hpp"
#include "daemons/wire/frames.hpp"

namespace berth::commands {

// The controller said no.
struct Refused : Error {
  using Error::Error;
};

// No answer came in time.
struct Unanswered : Error {
  using Error::Error;
};

// A command's way to the controller, through the socket of this host's controller or agent. It waits through a restart
// of either, and then sends its call again.
class Client {
 public:
  explicit Client(const Environment& environment = userEnvironment());

  // Seconds to wait for an answer. By default, a call that waits for a job has no limit, and any other BERTH_WAIT.
  void setPatience(std::optional<double> seconds) { patience_ = seconds; }

  template <typename Answer>
  Answer ask(Call::Body call) {
    send(std::move(call));
    return receive<Answer>();
  }

  // With every page of nodes.
  ClusterView describeNodes();

  // With every page of jobs.
  Done cancel(Cancel call);

  // The two halves of ask(), so that the caller can work meanwhile.
  void send(Call::Body call);
  template <typename Answer>
  Answer receive() {
    Reply reply = awaitReply();
    if (!std::holds_alternative<Answer>(reply)) {
      throw Error("the controller's answer makes no sense; it may be of another release");
    }
    return std::get<Answer>(std::move(reply));
  }

  // The present connection, or a new one if anybody is listening. Throws if there is no cluster at all.
  std::optional<File> takeSocket();

 private:
  void transmit();
  void listen(int milliseconds);
  Reply awaitReply();

  std::vector<fs::path> sockets_;
  double usualPatience_;
  std::optional<double> patience_;
  std::optional<File> socket_;
  std::string frame_;
  size_t sent_ = 0;
  bool isCallingController_ = false;  // directly, where there may be an agent too
  bool waitsForJob_ = false;
  FrameReader reader_{kReplyLimit};
};

// Shows the problems, and returns the exit status.
int report(const Done& done);

}  // namespace berth::commands

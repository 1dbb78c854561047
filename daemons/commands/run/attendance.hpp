#pragma once

#include "daemons/commands/client.hpp"
#include "daemons/wire/connection.hpp"

namespace berth::commands {

// Keeps an Await open on the event loop, through restarts of the daemons. It begins only after a moment, which spares
// short steps the call.
class Attendance {
 public:
  Attendance(Client& client, std::function<void(const Job&)> onAnswer)
      : client_(client), onAnswer_(std::move(onAnswer)) {}

  void await(const Await& call);

 private:
  void connect();

  Client& client_;
  std::function<void(const Job&)> onAnswer_;
  std::optional<Await> call_;
  std::unique_ptr<Connection> connection_;  // an owner's job ends when this closes
  loop::Timer connecting_{[this] { connect(); }};
};

}  // namespace berth::commands

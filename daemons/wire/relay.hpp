#pragma once

#include "daemons/wire/local_server.hpp"
#include "daemons/wire/uplink.hpp"

namespace berth {

// Passes this host's commands on to the controller. They wait while there is no link.
class Relay {
 public:
  Relay(const fs::path& socket, bool isPrivate, Uplink& uplink)
      : commands_(socket, isPrivate,
                  {[&uplink](uint64_t client, const Caller& caller, std::string_view call) {
                     uplink.send(Relayed{client, caller, std::string(call)});
                   },
                   [&uplink](uint64_t client) { uplink.send(ClientLeft{client}); }}) {
    commands_.pause(true);
  }

  void onWelcome() { commands_.pause(false); }
  void onReply(const Relayed& reply) { commands_.reply(reply.client, reply.bytes); }
  void onLost() {
    commands_.dropAll();
    commands_.pause(true);
  }

 private:
  LocalServer commands_;
};

}  // namespace berth

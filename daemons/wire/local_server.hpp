#pragma once

#include <map>

#include "daemons/wire/calls.hpp"
#include "daemons/wire/connection.hpp"

namespace berth {

// The Unix socket that commands call. It learns who they are from the kernel, and keeps each user within a share of
// the descriptors and the memory.
class LocalServer {
 public:
  struct Handlers {
    // A client has one call at a time.
    std::function<void(uint64_t client, const Caller&, std::string_view call)> onCall;
    std::function<void(uint64_t client)> onLeft;
  };

  LocalServer(const fs::path& socket, bool isPrivate, Handlers handlers);

  void reply(uint64_t client, std::string_view bytes);
  // They will call again, so onLeft is not told.
  void dropAll();
  // New clients wait meanwhile.
  void pause(bool isPaused) { listener_.pause(isPaused); }

 private:
  struct Client {
    Caller caller;
    std::unique_ptr<Connection> connection;
    std::unique_ptr<loop::Timer> deadline;
    size_t call = 0;  // the size of the one that is unanswered, plus one
    size_t charged = 0;
  };

  struct Usage {
    size_t connections = 0;
    size_t bytes = 0;
  };

  void admit(File socket);
  void charge(Client& client);
  const Caller& identify(uint32_t uid, uint32_t gid);

  Handlers handlers_;
  uint64_t lastClient_ = 0;
  std::map<uint64_t, Client> clients_;
  std::map<uint32_t, Usage> usage_;
  std::map<std::pair<uint32_t, uint32_t>, Caller> known_;
  loop::Timer forgetting_{[this] { known_.clear(); }};
  size_t connectionsEach_;
  Listener listener_;
};

}  // namespace berth

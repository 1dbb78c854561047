#pragma once

#include "daemons/controller/core/core.hpp"
#include "daemons/controller/credentials.hpp"
#include "daemons/controller/links.hpp"
#include "daemons/controller/mailer.hpp"
#include "daemons/host/daemon.hpp"
#include "daemons/store/store.hpp"
#include "daemons/wire/local_server.hpp"

namespace berth::controller {

struct ServerPlaces {
  fs::path database;
  fs::path socket;
  fs::path log;
};

// The I/O around the core. Each round of the event loop feeds the core all that has come in, commits once, and then
// sends what follows from it.
class Server {
 public:
  Server(const DaemonOptions& options, const ServerPlaces& places, Config config, const Identity& identity);

  // For SIGHUP.
  void rereadConfig();
  void stop();
  // Overwrites what is left of deleted scripts.
  void wipe();

 private:
  struct Query {
    ClientId client = 0;
    Caller caller;
    Call::Body call;
  };

  // A relayed client's host, and its number there.
  using Route = std::pair<std::string, uint64_t>;

  void handle(const std::function<void()>& event);
  void planRound();
  void finishRound();
  void carryOut(Actions actions);
  void reply(ClientId client, const Reply& answer);

  void onCall(ClientId client, const Caller& caller, std::string_view bytes);
  void onCallWithoutStorage(const Query& query);
  void onUpward(const std::string& host, const Upward& message);
  void onLinkLost(const std::string& host, double lastHeard);
  void welcome(const std::string& host);

  // In administration.cpp.
  Done administer(const Caller& caller, const Administer& call);
  void reconfigure();

  void startAfresh();
  void probeStorage();

  DaemonOptions options_;
  ServerPlaces places_;
  Config config_;
  const Identity& identity_;
  Store store_;
  std::unique_ptr<Cluster> cluster_;
  std::unique_ptr<Credentials> credentials_;
  std::string storageTrouble_;
  bool isBroken_ = false;  // the core is ahead of the records, and has to be restored
  bool isRoundPlanned_ = false;
  bool isStopping_ = false;
  double wipeBy_ = 0;

  std::deque<Query> queries_;
  ClientId lastRelayed_ = ClientId{1} << 63;
  std::map<ClientId, Route> routes_;
  std::map<Route, ClientId> relayed_;

  Mailer mailer_;
  loop::Timer wake_{[this] { handle([] {}); }};
  loop::Timer wipe_{[this] { loop::later([this] { wipe(); }); }};
  loop::Timer probe_{[this] { probeStorage(); }};
  Links links_;
  LocalServer local_;
};

}  // namespace berth::controller

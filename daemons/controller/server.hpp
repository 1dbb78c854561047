#pragma once

#include "daemons/controller/completions.hpp"
#include "daemons/controller/core/core.hpp"
#include "daemons/controller/credentials.hpp"
#include "daemons/controller/links.hpp"
#include "daemons/controller/mailer.hpp"
#include "daemons/controller/rollout/rollouts.hpp"
#include "daemons/controller/station.hpp"
#include "daemons/store/store.hpp"
#include "daemons/wire/local_server.hpp"

namespace berth::controller {

// The I/O around the core. Each round of the event loop feeds the core all that has come in, commits once, and then
// sends what follows from it.
class Server final : public Duty {
 public:
  // A shared database's session has its lock.
  Server(const Station& station, Config config, std::unique_ptr<Sql> database);

  void stop() override;
  void rereadConfig() override;
  Standing standing(bool withMetrics) override;
  // It has ended the event loop because it lost the shared database, or the nodes.
  [[nodiscard]] bool isDeposed() const { return isShared() && isBroken_; }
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

  [[nodiscard]] bool isShared() const { return !config_.settings.databaseUrl.empty(); }
  void confirmTerm();
  void keepTerm();

  void handle(const std::function<void()>& event);
  void planRound();
  void finishRound();
  void carryOut(Actions actions);
  void startAfresh();
  void probeStorage();

  // In dispatch.cpp.
  void reply(ClientId client, const Reply& answer);
  void admit(const Hello& hello, const std::string& key);
  void onCall(ClientId client, Caller caller, std::string_view bytes);
  void onCallWithoutStorage(const Query& query);
  void onUpward(const std::string& host, const Upward& message);
  void onLinkLost(const std::string& host, double lastHeard);
  void welcome(const std::string& host);
  void listControllers();
  void sendToDaemon(const std::string& name, const Downward& message);

  // In administration.cpp.
  Done administer(const Caller& caller, const Administer& call);

  // In configuration.cpp.
  void resumeRevision();
  void keepRevision();
  void takeConfig(Config config, Revision revision);
  Done reconfigure(const std::string& author, const std::string& cause);
  Reply revise(const Caller& caller, const Revise& call);

  const Station& station_;
  Config config_;
  std::optional<Revision> newRevision_;  // what to say of config_, until that is committed
  Store store_;
  Identity identity_;
  std::unique_ptr<Cluster> cluster_;
  std::unique_ptr<Credentials> credentials_;
  std::unique_ptr<Rollouts> rollouts_;
  std::string storageTrouble_;
  bool isBroken_ = false;  // the core is ahead of the records, and has to be restored
  bool isRoundPlanned_ = false;
  bool isStopping_ = false;
  double wipeBy_ = 0;
  double termConfirmed_ = 0;
  uint64_t commits_ = 0;
  double commitSeconds_ = 0;

  std::deque<Query> queries_;
  ClientId lastRelayed_ = ClientId{1} << 63;
  std::map<ClientId, Route> routes_;
  std::map<Route, ClientId> relayed_;

  Mailer mailer_;
  CompletionFeed completions_{[this] { planRound(); }};
  loop::Timer wake_{[this] { handle([] {}); }};
  loop::Timer wipe_{[this] { loop::later([this] { wipe(); }); }};
  loop::Timer probe_{[this] { probeStorage(); }};
  loop::Timer term_{[this] { keepTerm(); }};
  Links links_;
  LocalServer local_;
};

}  // namespace berth::controller

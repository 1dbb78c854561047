// The active controller's term and its rounds, and what it does when the database fails.
#include "daemons/controller/server.hpp"

#include <unistd.h>

#include "common/build_info.hpp"
#include "common/error.hpp"
#include "daemons/controller/database.hpp"
#include "daemons/controller/metrics.hpp"
#include "daemons/host/heap.hpp"
#include "daemons/host/log.hpp"
#include "daemons/host/places.hpp"
#include "daemons/wire/sockets.hpp"

namespace berth::controller {
namespace {

// Deleted scripts are wiped after a quiet moment, or else after the longer time.
constexpr double kQuietBeforeWipe = 1;
constexpr double kLongestBeforeWipe = 30;
constexpr double kProbeInterval = 1;
constexpr double kBeatsInTimeout = 5;

Now presentTime() { return {currentTime(), loop::now()}; }

std::string beginTerm(Store& store, bool isShared, const fs::path& state) {
  store.takeOver(currentTime());
  std::string key = loadOrMakeKey(store, isShared, state);
  try {
    store.commit();
  } catch (const StorageFailure&) {
    if (isShared) {  // a lone controller on a full disk can still answer questions
      throw;
    }
  }
  return key;
}

}  // namespace

Server::Server(const Station& station, Config config, std::unique_ptr<Sql> database)
    : station_(station),
      config_(std::move(config)),
      store_(std::move(database)),
      identity_(beginTerm(store_, isShared(), station.state)),
      links_(listenTcp(config_.settings.controllerAddress, IndexSet::range(config_.settings.controllerPort, 1)),
             identity_,
             {.admit = [this](const Hello& hello, const std::string& key) { admit(hello, key); },
              .onAdmitted = [this](const std::string& host, const Hello&) { welcome(host); },
              .onMessage = [this](const std::string& host,
                                  const Upward& message) { handle([&] { onUpward(host, message); }); },
              .onLost = [this](const std::string& host, double heard) { handle([&] { onLinkLost(host, heard); }); },
              .onHeld = [this] { planRound(); },
              .epoch = [this] { return store_.epoch(); }}),
      local_(station.socket, station.options.isPrivate,
             {.onCall = [this](ClientId client, const Caller& caller,
                               std::string_view call) { handle([&] { onCall(client, caller, call); }); },
              .onLeft = [this](ClientId client) { handle([&] { onClientGone(*cluster_, client, true); }); }}) {
  resumeRevision();
  startAfresh();
  links_.setTimeout(static_cast<double>(config_.settings.nodeTimeout));
  log::info("Berth {} is serving {} jobs and {} nodes, with epoch {}", berthVersion(), cluster_->jobs.size(),
            cluster_->nodes.size(), store_.epoch());
  if (isShared()) {
    term_.set(0);
  }
}

// Nothing is done on the strength of a term that the database may have ended, as after this process was stopped.
void Server::confirmTerm() {
  const double now = loop::now();
  if (isShared() &&
      now - termConfirmed_ > static_cast<double>(config_.settings.controllerTimeout) / kBeatsInTimeout / 2) {
    store_.requireTerm();
    termConfirmed_ = now;
  }
}

// Keeps both the database and the agents from giving up on this controller. One that is cut off from the nodes makes
// way, or it would give up on all their jobs.
void Server::keepTerm() {
  handle([this] {
    if (links_.beat() >= kBeatsInTimeout && cluster_->controllers.size() > 1) {
      log::warning("stepping down, since no node has answered for {} s", config_.settings.controllerTimeout);
      isBroken_ = true;
      loop::stop();
    }
  });
  term_.set(static_cast<double>(config_.settings.controllerTimeout) / kBeatsInTimeout);
}

// As after a restart: agents register again, and commands send their calls again.
void Server::startAfresh() {
  links_.dropAll();
  local_.dropAll();
  queries_.clear();
  routes_.clear();
  relayed_.clear();
  store_.rollBack();
  rollouts_.reset();
  cluster_.reset();
  cluster_ = restore(config_, store_, presentTime(), ::geteuid());
  credentials_ = std::make_unique<Credentials>(store_);
  const fs::path& file = station_.options.configFile;
  rollouts_ = std::make_unique<Rollouts>(
      *cluster_,
      Rollouts::Setup{station_.name,
                      [this](const std::string& name, const Downward& message) { sendToDaemon(name, message); },
                      [this] { return credentials_->enrolledHosts(); },
                      station_.options.isPrivate || file == defaultConfigFile()
                          ? ""
                          : fmt::format("The controller reads {}, which gets the settings only if it includes {}.",
                                        file.native(), defaultConfigFile().native())});
  rollouts_->onBuild(station_.name, station_.renewal.answer(false));
  listControllers();
  isBroken_ = false;
  planRound();
}

void Server::probeStorage() {
  try {
    store_.rollBack();
    store_.probe();
    log::warning("the database can be written again");
    storageTrouble_.clear();
    startAfresh();
  } catch (const StorageFailure&) {
    probe_.set(kProbeInterval);
  }
}

void Server::handle(const std::function<void()>& event) {
  if (isBroken_) {
    return;
  }
  try {
    confirmTerm();
    if (storageTrouble_.empty()) {
      advance(*cluster_, presentTime());
    }
    planRound();
    event();
  } catch (const StorageFailure& failure) {
    isBroken_ = true;
    if (isShared()) {
      log::warning("stepping down, having lost {}: {}", store_.name(), failure.what());
      loop::stop();
      return;
    }
    storageTrouble_ = fmt::format("the controller cannot write {}: {}; it takes no new work until there is room there",
                                  store_.name(), failure.what());
    log::warning("{}", storageTrouble_);
    loop::later([this] { startAfresh(); });
    probe_.set(kProbeInterval);
  }
}

void Server::planRound() {
  if (!std::exchange(isRoundPlanned_, true)) {
    loop::later([this] { finishRound(); });
  }
}

void Server::finishRound() {
  isRoundPlanned_ = true;
  handle([this] {
    if (storageTrouble_.empty()) {
      keepRevision();
      rollouts_->tend();
      completions_.settle(store_);
    }
    Actions actions = settle(*cluster_);
    if (storageTrouble_.empty() && store_.hasChanges()) {
      const double start = loop::now();
      store_.commit();
      commitSeconds_ += loop::now() - start;
      ++commits_;
    }
    if (storageTrouble_.empty()) {
      newRevision_.reset();
    }
    confirmTerm();
    carryOut(std::move(actions));
    if (storageTrouble_.empty()) {
      completions_.tend(store_, config_.settings, fs::path(station_.log).replace_filename("jobs.jsonl"));
    }
    preferHugePages();
    // One for each round, so that however many there are, a launch waits for one at most.
    if (!queries_.empty()) {
      controller::onCall(*cluster_, queries_.front().client, queries_.front().caller, queries_.front().call);
      queries_.pop_front();
      carryOut(std::exchange(cluster_->actions, {}));
    }
    wake_.set(queries_.empty() ? std::max(std::min(secondsToWait(*cluster_), rollouts_->secondsToWait()),
                                          storageTrouble_.empty() ? 0.0 : 1.0)
                               : 0);
    if (store_.needsWipe() && storageTrouble_.empty()) {
      wipeBy_ = wipeBy_ == 0 ? loop::now() + kLongestBeforeWipe : wipeBy_;
      wipe_.set(std::min(kQuietBeforeWipe, wipeBy_ - loop::now()));
    }
  });
  isRoundPlanned_ = false;
  if (isStopping_) {
    loop::stop();
  }
}

void Server::carryOut(Actions actions) {
  for (auto& [node, order] : actions.orders) {
    links_.send(node, std::move(order));
  }
  links_.release();
  for (const auto& [client, answer] : actions.replies) {
    reply(client, answer);
  }
  for (const auto& [host, message] : actions.messages) {
    links_.send(host, message);
  }
  links_.release();
  for (const Mail& mail : actions.mails) {
    mailer_.send(config_.settings.mailProgram, mail);
  }
  for (const std::string& line : actions.events) {
    log::write(log::Level::kInfo, line);
  }
  for (const std::string& line : actions.warnings) {
    log::write(log::Level::kWarning, line);
  }
}

void Server::wipe() {
  finishRound();
  if (!isBroken_ && storageTrouble_.empty()) {
    store_.wipe();
  }
  wipeBy_ = 0;
  wipe_.cancel();
}

Standing Server::standing(bool withMetrics) {
  Metrics metrics;
  if (withMetrics && !isBroken_) {
    metrics.gauge("epoch", "It rises with each start and takeover.", static_cast<double>(store_.epoch()));
    metrics.gauge("standbys", "Standby controllers that are connected.",
                  static_cast<double>(std::max<size_t>(cluster_->controllers.size(), 1) - 1));
    metrics.counter("commits_total", "Commits to the database.", static_cast<double>(commits_));
    metrics.counter("commit_seconds_total", "The time that they took.", commitSeconds_);
    metrics.addCluster(*cluster_);
  }
  return {!isDeposed(), isDeposed() ? "it has lost its database" : storageTrouble_, metrics.text()};
}

void Server::stop() {
  isStopping_ = true;
  planRound();
}

}  // namespace berth::controller

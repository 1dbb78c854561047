#include "daemons/controller/standby.hpp"

#include "common/text.hpp"
#include "daemons/controller/database.hpp"
#include "daemons/host/log.hpp"
#include "daemons/wire/overloaded.hpp"
#include "daemons/wire/sockets.hpp"

namespace berth::controller {
namespace {

constexpr double kTryInterval = 0.1;
constexpr double kReconnectInterval = 0.25;

}  // namespace

Standby::Standby(const Station& station, Settings settings) : station_(station), settings_(std::move(settings)) {
  // Commands wait if the socket's file is there.
  listenLocally(station_.socket, station_.options.isPrivate ? 0600 : 0666);
  trying_.set(0);
}

void Standby::tryToLead() {
  try {
    if (!database_) {
      database_ = std::make_unique<Postgres>(settings_.databaseUrl, static_cast<unsigned>(settings_.controllerTimeout));
    }
    hasLock_ = database_->tryToLead();
    if (hasLock_) {
      loop::stop();
      return;
    }
    if (!std::exchange(trouble_, "").empty()) {
      log::info("standing by, since another controller has the lock of {}", database_->name());
    }
    if (const std::string key = uplink_ ? "" : readSharedKey(*database_); !key.empty()) {
      followLeader(key);
    }
    trying_.set(kTryInterval);
  } catch (const StorageFailure& failure) {
    database_.reset();
    const std::string trouble =
        fmt::format("cannot use {}: {}", withoutPassword(settings_.databaseUrl), failure.what());
    if (std::exchange(trouble_, trouble) != trouble) {
      log::warning("{}; trying again", trouble_);
    }
    trying_.set(kReconnectInterval);
  }
}

void Standby::followLeader(const std::string& key) {
  Credential credential{station_.name,
                        {controllerHostsOf(settings_), settings_.controllerPort, Identity(key).fingerprint(), key}};
  uplink_.emplace(
      Uplink::Handlers{[this](const Downward& message) { onDownward(message); }, [this] { relay_->onLost(); },
                       [credential = std::move(credential)] { return credential; }, [](const Credential&) {}});
  relay_.emplace(station_.socket, station_.options.isPrivate, *uplink_);
}

void Standby::onDownward(const Downward& message) {
  patching::Renewal& renewal = station_.renewal;
  std::visit(Overloaded{[&](const Welcome&) {
                          relay_->onWelcome();
                          uplink_->send(renewal.answer(false));
                        },
                        [&](const Relayed& reply) { relay_->onReply(reply); },
                        [&](const Renew& renew) { uplink_->send(renewal.answer(renew.restarts)); },
                        [&](const Heartbeat& beat) {
                          if (!beat.isQuiet) {
                            uplink_->send(Vitals());
                          }
                        },
                        [&](const Stop&) { stop(); }, [](const auto&) {}},
             message);
}

Standing Standby::standing(bool) { return {false, trouble_.empty() ? "" : "it cannot use its database; see its log"}; }

}  // namespace berth::controller

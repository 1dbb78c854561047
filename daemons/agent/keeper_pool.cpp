#include "daemons/agent/keeper_pool.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "common/error.hpp"
#include "common/text.hpp"
#include "daemons/host/log.hpp"
#include "daemons/host/places.hpp"
#include "daemons/wire/sockets.hpp"

namespace berth::agent {
namespace {

constexpr double kTrimInterval = 10;

}  // namespace

KeeperPool::KeeperPool(fs::path folder, Handlers handlers)
    : folder_(std::move(folder)),
      handlers_(std::move(handlers)),
      programPath_(siblingProgram("berth-step")),
      program_(programPath_, O_PATH) {}

fs::path KeeperPool::fileOf(KeeperId keeper, const char* kind) const {
  return folder_ / fmt::format("{}.{}", keeper, kind);
}

std::map<KeeperId, Attempt> KeeperPool::recover() {
  // Ids are not used again, since a keeper removes its own files as it leaves.
  lastId_ = static_cast<KeeperId>(loop::now() * 1e6);
  std::map<KeeperId, Attempt> found;
  for (const fs::path name : listTree(folder_)) {
    const KeeperId id = parseNumber(name.stem().native()).value_or(0);
    lastId_ = std::max(lastId_, id);
    if (name.extension() != ".record" || name.has_parent_path()) {
      continue;
    }
    try {
      keepers_[id].record = File(folder_ / name, O_RDWR);
    } catch (const Error&) {
      if (fs::exists(folder_ / name)) {
        throw;
      }
      keepers_.erase(id);  // it was idle, and has just left
      continue;
    }
    const Attempt attempt = step::readRecord(keepers_[id].record).attempt;
    attach(id, connectLocally(fileOf(id, "sock")));
    if (attempt.job == 0) {
      dismiss(id, false);
    } else {
      found[id] = attempt;
    }
  }
  return found;
}

void KeeperPool::attach(KeeperId id, std::optional<File> socket) {
  if (!socket) {
    loop::later([this, id] { onClosed(id); });
    return;
  }
  keepers_[id].connection =
      std::make_unique<Connection>(*std::move(socket), kCallLimit,
                                   Connection::Handlers{[this, id](std::string_view bytes) {
                                                          const auto message = decode<Upward>(bytes);
                                                          if (const auto* holding = std::get_if<Holding>(&message)) {
                                                            handlers_.onHolding(id, *holding);
                                                          }
                                                        },
                                                        [this, id](const std::string&) { onClosed(id); }});
}

void KeeperPool::onClosed(KeeperId id) {
  const auto found = keepers_.find(id);
  if (found == keepers_.end()) {
    return;
  }
  found->second.connection.reset();
  std::erase(idle_, id);
  if (found->second.isDismissed) {
    keepers_.erase(found);
  } else {
    handlers_.onGone(id, !fs::exists(fileOf(id, "record")));
  }
}

// The socket listens before the keeper exists, so whatever it is told, a later agent can find it.
KeeperId KeeperPool::spawn() {
  const KeeperId id = ++lastId_;
  Keeper& keeper = keepers_[id];  // first, since a failure dismisses it
  try {
    keeper.record = File(fileOf(id, "record"), O_RDWR | O_CREAT, 0600);
    const File listener = listenLocally(fileOf(id, "sock"), 0600);
    std::optional<File> socket = connectLocally(fileOf(id, "sock"));
    if (!socket) {
      throw systemError("connect to", fileOf(id, "sock").native());
    }
    const File errors = File::duplicate(STDERR_FILENO, "standard error");
    Process({.arguments = {programPath_, "keep", folder_ / std::to_string(id)},
             .folder = "/",
             .program = fmt::format("/proc/self/fd/{}", program_.descriptor())},
            {&listener, nullptr, &errors})
        .release();
    attach(id, std::move(socket));
  } catch (const std::runtime_error& error) {
    dismiss(id, false);
    throw Error("{}", error.what());
  }
  keeper.connection->send(setup_);
  return id;
}

void KeeperPool::setUp(const KeeperSetup& setup) {
  setup_ = encode(ToKeeper(setup));
  for (const auto& [id, keeper] : keepers_) {
    if (keeper.connection) {
      keeper.connection->send(setup_);
    }
  }
  trim();
}

// Lets those go that were not needed since the last time, but has one ready.
void KeeperPool::trim() {
  for (size_t spare = std::min(fewestIdle_, idle_.size()); spare > 1; --spare) {
    dismiss(idle_.front(), false);
  }
  try {
    if (idle_.empty()) {
      idle_.push_back(spawn());
    }
  } catch (const Error& error) {
    log::warning("{}", error.what());
  }
  fewestIdle_ = idle_.size();
  trimming_.set(kTrimInterval);
}

KeeperId KeeperPool::assign(const Attempt& attempt) {
  if (idle_.empty()) {
    idle_.push_back(spawn());
  }
  const KeeperId id = idle_.back();
  record(id, attempt);
  idle_.pop_back();
  fewestIdle_ = std::min(fewestIdle_, idle_.size());
  return id;
}

void KeeperPool::record(KeeperId keeper, const Attempt& attempt) {
  step::writeRecord(keepers_.at(keeper).record, attempt);
}

Session KeeperPool::sessionOf(KeeperId keeper) const { return step::readRecord(keepers_.at(keeper).record).session; }

void KeeperPool::send(KeeperId keeper, const Order& order) {
  if (const auto& connection = keepers_.at(keeper).connection) {
    connection->send(encode(ToKeeper(order)));
  }
}

void KeeperPool::dismiss(KeeperId keeper, bool isReusable) {
  Keeper& dismissed = keepers_.at(keeper);
  if (isReusable && dismissed.connection) {
    idle_.push_back(keeper);
    return;
  }
  std::erase(idle_, keeper);
  ::unlink(fileOf(keeper, "record").c_str());
  ::unlink(fileOf(keeper, "sock").c_str());
  dismissed.isDismissed = true;
  if (dismissed.connection) {
    dismissed.connection->closeOnceSent("it is dismissed");
  } else {
    keepers_.erase(keeper);
  }
}

}  // namespace berth::agent

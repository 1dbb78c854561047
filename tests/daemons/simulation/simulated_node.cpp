#include "tests/daemons/simulation/simulated_node.hpp"

#include <fmt/core.h>

namespace berth::test {

using Phase = Holding::Phase;

void SimulatedNode::startAgent() {
  roster_ = std::make_unique<agent::Roster>(*this, [this](const Holding& holding) {
    if (isLinked_) {
      upward.emplace_back(holding);
    }
  });
  idle_.clear();
  for (auto& [id, keeper] : keepers_) {
    keeper.isWatched = keeper.record.has_value();
    if (keeper.record) {
      keeper.sockets.emplace_back();
      roster_->adopt(id, *keeper.record);
    }
  }
}

void SimulatedNode::connect() {
  downward.clear();
  upward = {Registration{std::to_string(boots_), {.cpus = 4, .memory = 1000}, roster_->holdings()}};
  isLinked_ = true;
}

// What is on its way up may still arrive.
void SimulatedNode::cutLink() {
  isLinked_ = false;
  downward.clear();
  upward.resize(random_() % (upward.size() + 1));
}

void SimulatedNode::hearController() {
  if (isLinked_ && !downward.empty()) {
    roster_->onOrder(downward.front());
    downward.pop_front();
  }
}

agent::KeeperId SimulatedNode::assign(const Attempt& attempt) {
  if (idle_.empty()) {
    idle_.push_back(++lastKeeper_);
    keepers_[lastKeeper_].sockets.emplace_back();
  }
  const agent::KeeperId id = idle_.back();
  idle_.pop_back();
  record(id, attempt);
  return id;
}

void SimulatedNode::send(agent::KeeperId keeper, const Order& order) {
  keepers_.at(keeper).sockets.back().orders.push_back(order);
}

void SimulatedNode::dismiss(agent::KeeperId keeper, bool isReusable) {
  Keeper& dismissed = keepers_.at(keeper);
  std::erase(idle_, keeper);
  if (isReusable) {
    idle_.push_back(keeper);
  } else {
    dismissed.record.reset();
    dismissed.isWatched = false;
    dismissed.sockets.back().isClosed = true;
  }
}

SimulatedNode::Keeper* SimulatedNode::anyKeeper() {
  std::erase_if(keepers_, [](const auto& entry) {
    return !entry.second.isAlive && !entry.second.isWatched && !entry.second.record;
  });
  return keepers_.empty() ? nullptr
                          : &std::next(keepers_.begin(), static_cast<ptrdiff_t>(random_() % keepers_.size()))->second;
}

void SimulatedNode::report(Keeper& keeper) {
  if (keeper.sockets.front().isAccepted) {
    keeper.sockets.front().reports.push_back(keeper.holding.value_or(Holding()));
  }
}

void SimulatedNode::obey(Keeper& keeper, const Order& order) {
  if (const auto* launch = std::get_if<Launch>(&order.body); launch != nullptr && !keeper.holding) {
    if (!started_.insert(order.attempt).second) {
      violation_ = fmt::format("job {} has started twice on {}", order.attempt.job, name_);
    }
    for (const auto& [id, other] : keepers_) {
      if (other.holding && other.holding->phase == Phase::kHeld &&
          !(other.cpus & launch->share.resources.cpus).empty()) {
        violation_ =
            fmt::format("jobs {} and {} have the same CPU on {}", order.attempt.job, other.holding->attempt.job, name_);
      }
    }
    keeper.holding = {order.attempt};
    keeper.cpus = launch->share.resources.cpus;
    keeper.hasScript = launch->payload.has_value();
  } else if (!keeper.holding || keeper.holding->attempt != order.attempt) {
    return;
  } else if (std::holds_alternative<Forget>(order.body)) {
    keeper.holding.reset();
  } else if (std::holds_alternative<Terminate>(order.body) && keeper.holding->cause == Holding::Cause::kNone) {
    keeper.holding->cause = Holding::Cause::kTerminated;
    report(keeper);
  }
}

void SimulatedNode::runKeeper() {
  Keeper* keeper = anyKeeper();
  if (keeper == nullptr || !keeper->isAlive) {
    return;
  }
  Socket& socket = keeper->sockets.front();
  if (!std::exchange(socket.isAccepted, true)) {
    report(*keeper);
  } else if (!socket.orders.empty()) {
    obey(*keeper, socket.orders.front());
    socket.orders.pop_front();
  } else if (socket.isClosed && !keeper->holding) {
    keeper->record.reset();
    keeper->isAlive = false;
  } else if (socket.isClosed && keeper->sockets.size() > 1) {
    keeper->sockets.pop_front();
  }
}

void SimulatedNode::hearKeeper() {
  const Keeper* chosen = anyKeeper();
  for (auto& [id, keeper] : keepers_) {
    if (&keeper != chosen || !keeper.isWatched) {
      continue;
    }
    if (std::deque<Holding>& reports = keeper.sockets.back().reports; !reports.empty()) {
      const Holding holding = reports.front();
      reports.pop_front();
      roster_->onHolding(id, holding);
    } else if (!keeper.isAlive) {
      keeper.isWatched = false;
      std::erase(idle_, id);
      roster_->onKeeperGone(id, !keeper.record);
    }
  }
}

void SimulatedNode::endJob() {
  Keeper* keeper = anyKeeper();
  if (keeper == nullptr || !keeper->holding || keeper->holding->phase != Phase::kHeld) {
    return;
  }
  Holding& holding = *keeper->holding;
  if (holding.cause == Holding::Cause::kNone && keeper->hasScript) {
    holding.cause = Holding::Cause::kScriptEnded;
    holding.status = statusOf(holding.attempt.job);
  }
  if (holding.cause != Holding::Cause::kNone) {
    holding.phase = Phase::kOver;
    report(*keeper);
  }
}

void SimulatedNode::killKeeper() {
  if (Keeper* keeper = anyKeeper()) {
    keeper->isAlive = false;
    keeper->holding.reset();
  }
}

// The last of what it had to say to its keepers never leaves it.
void SimulatedNode::killAgent() {
  cutLink();
  for (auto& [id, keeper] : keepers_) {
    Socket& socket = keeper.sockets.back();
    socket.orders.resize(socket.isClosed ? socket.orders.size() : random_() % (socket.orders.size() + 1));
    socket.isClosed = true;
  }
  startAgent();
}

void SimulatedNode::reboot() {
  cutLink();
  keepers_.clear();
  ++boots_;
  startAgent();
}

}  // namespace berth::test

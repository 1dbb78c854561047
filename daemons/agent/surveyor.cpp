#include "daemons/agent/surveyor.hpp"

#include "common/error.hpp"
#include "daemons/host/log.hpp"
#include "daemons/host/plugin_files.hpp"
#include "daemons/host/trusted_program.hpp"

namespace berth::agent {
namespace {

constexpr double kTimeLimit = 60;

}  // namespace

MachineAccess machineAccess(const Settings& local, std::string mark) {
  return {pluginRunner(), findPlugin(local.inventoryPlugin, local.pluginFolder), local.alpsClient, std::move(mark)};
}

MachineAccess Surveyor::setUp(const Settings& local, const fs::path& configFile, const std::string& mark) {
  const std::string client = local.inventoryPlugin.empty() ? "" : local.alpsClient;
  if (std::exchange(client_, client) != client) {
    latest_.reset();
    if (surveying_) {
      surveying_->kill();
      surveying_.reset();
    }
  }
  interval_ = static_cast<double>(local.inventoryInterval);
  access_ = {};
  problem_.clear();
  try {
    requireTrusted(client_, client_, configFile);
    access_ = isLogin() ? machineAccess(local, mark) : access_;
  } catch (const Error& error) {
    problem_ = error.what();
  }
  return access_;
}

// The same timer ends one that takes too long.
void Surveyor::survey() {
  isAnotherDue_ = surveying_.has_value();
  if (!isLogin() || surveying_) {
    return;
  }
  try {
    if (!problem_.empty()) {
      throw Error("{}", problem_);
    }
    surveying_.emplace("inventory", MachineTask{access_});
    next_.set(kTimeLimit);
  } catch (const Error& error) {
    finish({.problem = error.what()});
  }
}

// Those that it does not get to are in the next inventory.
void Surveyor::release(const ReleaseClaims& claims) {
  if (releasing_ || !latest_ || access_.plugin.empty()) {
    return;
  }
  try {
    log::info("releasing {} reservations of jobs that have ended", claims.ids.size());
    releasing_.emplace("release", MachineTask{.access = access_, .protocol = latest_->protocol, .claims = claims.ids});
    releaseLimit_.set(kTimeLimit);
  } catch (const Error& error) {
    log::warning("{}", error.what());
  }
}

void Surveyor::onExit(pid_t child, int status) {
  if (releasing_ && releasing_->process() == child) {
    if (status != 0) {
      log::warning("cannot release them yet: {}", releasing_->problem(status));
    }
    releasing_.reset();
    releaseLimit_.cancel();
  } else if (surveying_ && surveying_->process() == child) {
    Inventory inventory = surveying_->inventory(status);
    surveying_.reset();
    finish(std::move(inventory));
  }
}

void Surveyor::finish(Inventory inventory) {
  if (!inventory.problem.empty() && (!latest_ || latest_->problem != inventory.problem)) {
    log::warning("there is no new inventory: {}", inventory.problem);
  }
  latest_ = std::move(inventory);
  next_.set(isAnotherDue_ ? 0 : interval_);
  onInventory_(*latest_);
}

}  // namespace berth::agent

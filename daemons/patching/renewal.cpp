#include "daemons/patching/renewal.hpp"

#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "common/build_info.hpp"
#include "common/error.hpp"
#include "common/install_tree.hpp"
#include "daemons/host/log.hpp"
#include "daemons/host/places.hpp"
#include "daemons/host/plugin_files.hpp"
#include "daemons/model/config_options.hpp"
#include "daemons/patching/understudy.hpp"
#include "daemons/patching/waiting.hpp"

namespace berth::patching {
namespace {

constexpr double kWholeTreeWait = 10;
constexpr double kCheckWait = 10;

void awaitWholeTree(const Installation& tree) {
  const double deadline = loop::now() + kWholeTreeWait;
  for (std::string problem = tree.recover(); fs::exists(tree.stateFile(kJournalFile)); problem = tree.recover()) {
    if (!problem.empty() || loop::now() > deadline) {
      throw Error(
          "{0} is half patched, so nothing starts from it; as its owner, run `patchinstall --top {0} --recover`{1}",
          tree.top().native(), problem.empty() ? "" : " (" + problem + ")");
    }
    ::usleep(50'000);
  }
}

}  // namespace

Renewal::Renewal(Daemon daemon, const DaemonOptions& options) : daemon_(daemon) {
  programs_ = {siblingProgram(daemon == Daemon::kAgent ? "berth-agent" : "berth-controller")};
  command_ = Arguments{programs_[0]} + options.arguments;
  if (tree_ == nullptr) {
    return;
  }
  awaitWholeTree(*tree_);
  if (stampOf("/proc/self/exe") != stampOf(programs_[0])) {
    replaceWith(command_);
  }
  if (daemon == Daemon::kAgent) {
    programs_.push_back(siblingProgram("berth-step"));
  }
  // A profile's writer and an inventory plugin start anew each time, so they need no restart.
  for (const fs::path& plugin : ownPlugins()) {
    const std::string name = plugin.filename();
    if (name.starts_with("jobcomp_") == (daemon == Daemon::kController) && !name.starts_with("acct_gather_profile_") &&
        !name.starts_with("inventory_")) {
      programs_.insert(programs_.end(), {plugin, pluginRunner()});
    }
  }
  started_ = programStamps();
  if (fs::exists(tree_->stateFile(kHistoryFile))) {
    describe();
    running_ = installed_;
  }
}

void Renewal::watch(loop::Action stop) {
  stop_ = std::move(stop);
  onSignal_.emplace(SIGUSR2, [this] { answer(true); });
}

std::vector<Stamp> Renewal::programStamps() const {
  std::vector<Stamp> stamps(programs_.size());
  std::ranges::transform(programs_, stamps.begin(), stampOf);
  return stamps;
}

// An agent gets all but its own from the controller.
Words Renewal::settingsThatMatter(const Patches& patches) const {
  Words lines = patches.settings;
  std::erase_if(lines, [&](const std::string& line) {
    const Option<Settings>* option = findOption<Settings>(line.substr(0, line.find('=')));
    return (option != nullptr && option->scope == Scope::kNodeOnly) != (daemon_ == Daemon::kAgent);
  });
  return lines;
}

Build Renewal::describe() {
  Build build{.version = berthVersion(), .process = static_cast<uint32_t>(::getpid())};
  if (tree_ == nullptr) {
    return build;
  }
  try {
    build.place = tree_->place();
    build.isOnTrial = fs::exists(tree_->stateFile(kTrialFile));
    // With no history, there is no need to ask.
    if (const Stamp history = stampOf(tree_->stateFile(kHistoryFile)); history != history_) {
      installed_ = history == Stamp() ? Patches{berthVersion()} : tree_->patches();
      history_ = history;
    }
  } catch (const Error& error) {
    build.problem = error.what();
  }
  build.isStale = programStamps() != started_ || settingsThatMatter(installed_) != settingsThatMatter(running_);
  running_ = build.isStale ? running_ : installed_;
  build.base = installed_.base;
  build.installed = installed_.builds;
  build.running = running_.builds;
  return build;
}

void Renewal::insist() {
  const Command check{command_ + Arguments{"--check"}};
  if (const Outcome outcome = captureWithin(check, kCheckWait); outcome.status != 0) {
    throw Error("{}", describeFailure(check, outcome));
  }
  log::info("restarting");
  isDue_ = true;
  stop_();
}

Build Renewal::answer(bool restarts) {
  Build build = describe();
  if (!restarts || !build.isStale || isDue_ || fs::exists(tree_->stateFile(kJournalFile))) {
    return build;
  }
  try {
    insist();
  } catch (const Error& error) {
    build.problem = fmt::format("the new daemon cannot start: {}", error.what());
    log::warning("{}", build.problem);
  }
  return build;
}

void Renewal::restart(const fs::path& socket) const {
  ::close_range(3, ~0U, 0);
  // A request to restart or to reread may be pending, and would kill it once it is unblocked.
  for (const int signal : {SIGUSR2, SIGHUP}) {
    std::signal(signal, SIG_IGN);
    std::signal(signal, SIG_DFL);
  }
  sigset_t none;
  sigemptyset(&none);
  ::pthread_sigmask(SIG_SETMASK, &none, nullptr);
  [[maybe_unused]] const File lifeline = tree_ != nullptr ? leaveUnderstudy(*tree_, command_, socket) : File();
  replaceWith(command_);
}

}  // namespace berth::patching

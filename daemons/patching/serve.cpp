// This process runs the code from before the patch, and needs neither daemon in order to take the patch back.
#include <unistd.h>

#include "common/install_tree.hpp"
#include "common/text.hpp"
#include "daemons/commands/client.hpp"
#include "daemons/host/flags.hpp"
#include "daemons/host/places.hpp"
#include "daemons/host/plugin_files.hpp"
#include "daemons/host/trusted_program.hpp"
#include "daemons/patching/installation.hpp"
#include "daemons/patching/patcher.hpp"
#include "daemons/patching/trial.hpp"
#include "daemons/patching/waiting.hpp"
#include "daemons/wire/event_loop.hpp"
#include "daemons/wire/sockets.hpp"

namespace berth::patching {
namespace {

using Deed = Errand::Deed;
using Stage = Participant::Stage;

constexpr double kFirstWait = 30;
constexpr double kGlance = 0.25;  // between looks at a daemon that is restarting

class Patcher {
 public:
  Patcher(std::string member, fs::path configFile)
      : configFile_(std::move(configFile)), report_{std::move(member), toHex(randomBytes(8))} {}

  void run() {
    try {
      work();
    } catch (const std::exception& error) {
      report_.problem = error.what();
    }
    if (report_.reached != Stage::kChecked && report_.reached != Stage::kKept) {
      undo();
      report_.reached = errand_.deed == Deed::kCheck ? Stage::kChecked : Stage::kUndone;
    }
    report_.patience = 0;
    call<Errand>(report_, 2 * timeout());
  }

 private:
  [[nodiscard]] double timeout() const {
    return errand_.timeout == 0 ? kFirstWait : static_cast<double>(errand_.timeout);
  }

  static const Installation& tree() {
    if (Installation::own() == nullptr) {
      throw Error("it runs from {}, which is not an install; use packages, or `cmake --install`", ownFolder().native());
    }
    return *Installation::own();
  }

  template <typename Answer>
  static Answer call(Call::Body body, double seconds) {
    commands::Client client;
    client.setPatience(seconds);
    return client.ask<Answer>(std::move(body));
  }

  void work() {
    while (true) {
      awaitErrand();
      if (errand_.deed != Deed::kLeave && !isNumber(errand_.task.build)) {
        throw Error("the controller has sent a build that is not a number");
      }
      switch (errand_.deed) {
        case Deed::kCheck:
          check();
          report_.reached = Stage::kChecked;
          return;
        case Deed::kApply:
          apply();
          report_.reached = Stage::kApplied;
          break;
        case Deed::kTest:
          test();
          report_.reached = Stage::kHealthy;
          break;
        case Deed::kKeep:
          requireSuccess(trial_ ? std::exchange(trial_, nullptr)->finish(true) : Outcome());
          report_.reached = Stage::kKept;
          return;
        default:
          return;
      }
    }
  }

  // Only a member that is healthy waits for as long as the controller says so.
  void awaitErrand() {
    const bool isRestarting = report_.reached == Stage::kApplied;
    const double hold = isRestarting ? kGlance : timeout() / 3;
    report_.patience = static_cast<uint32_t>(hold * 1000);
    const double start = loop::now();
    for (double heard = start; loop::now() < heard + timeout();) {
      if (isRestarting && daemon_ && daemon_->hasEnded()) {
        throw Error("its daemon has died since the tree was changed; see the daemon's log");
      }
      try {
        errand_ = call<Errand>(report_, 2 * hold);
        if (errand_.deed != Deed::kWait) {
          return;
        }
        heard = isRestarting ? std::min(loop::now(), start + (2 * timeout())) : loop::now();
      } catch (const commands::Unanswered&) {
        ::usleep(10'000);
      }
    }
    throw Error("the controller was out of its reach for {} s", timeout());
  }

  // Returns a path to it.
  std::string fetchPatch() {
    for (uint32_t piece = 0; piece < errand_.task.pieces; ++piece) {
      patch_.write(call<Done>(PatchPiece{errand_.task.id, piece}, timeout()).text);
    }
    return fmt::format("/proc/{}/fd/{}", ::getpid(), patch_.descriptor());
  }

  [[nodiscard]] Arguments taskArguments() {
    if (errand_.task.isRollback) {
      return {"--rollback", "--", errand_.task.build};
    }
    patchPath_ = patchPath_.empty() ? fetchPatch() : patchPath_;
    return (errand_.task.withSettings ? Arguments{"--settings"} : Arguments()) + Arguments{patchPath_};
  }

  void requireSuccess(const Outcome& outcome) const {
    if (outcome.status != 0) {
      std::string text = replaceAll(trim(outcome.errors), "patchinstall: ", "");
      if (!patchPath_.empty()) {
        text = replaceAll(replaceAll(text, patchPath_, "the patch"), "add --allow-unsigned", "sign it");
      }
      throw Error("{}", text.empty() ? fmt::format("patchinstall failed with status {}", outcome.status) : text);
    }
  }

  // Hosts that share a tree can find it in the middle of another's change. `attempt` returns whether it is done.
  void persist(const std::function<bool()>& attempt) const {
    for (const double deadline = loop::now() + timeout();; ::usleep(50'000)) {
      std::ignore = tree().recover();
      const Stamp history = stampOf(tree().stateFile(kHistoryFile));
      try {
        if (!fs::exists(tree().stateFile(kJournalFile)) && attempt()) {
          return;
        }
      } catch (const Error&) {
        if (!fs::exists(tree().stateFile(kJournalFile)) && history == stampOf(tree().stateFile(kHistoryFile))) {
          throw;
        }
      }
      if (loop::now() > deadline) {
        throw Error("{} {}", tree().top().native(),
                    tree().isWritable() ? "stays locked or half patched; see `patchinstall --recover`"
                                        : "cannot be written here, and no other host has changed it");
      }
    }
  }

  [[nodiscard]] bool isDone() const { return has(tree().patches().builds, errand_.task) != errand_.task.isRollback; }

  void check() {
    report_.follows = !tree().isWritable();
    persist([&] {
      if (report_.follows) {
        report_.plan = "The tree cannot be written here, so another host has to change it.";
      } else if (errand_.task.isRollback && isDone()) {
        report_.plan = fmt::format("Build {} is not installed.", errand_.task.build);
      } else {
        const Outcome outcome = capture(tree().patchinstall(Arguments{"--check"} + taskArguments()));
        requireSuccess(outcome);
        report_.plan = trim(replaceAll(replaceAll(outcome.output, " in " + tree().top().native(), ""),
                                       "All checks pass. Nothing was changed.", ""));
      }
      report_.installed = tree().patches().builds;
      return true;
    });
  }

  // A rollback has no trial, since it goes back to what ran before.
  bool change() {
    Outcome outcome;
    if (errand_.task.isRollback) {
      outcome = capture(tree().patchinstall(Arguments{"--silent"} + taskArguments()));
    } else if (trial_ = std::make_unique<Trial>(tree().patchinstall(Arguments{"--on-trial"} + taskArguments()));
               !trial_->isOpen()) {
      outcome = std::exchange(trial_, nullptr)->finish(false);
    }
    if (outcome.status != kTreeBusy) {
      requireSuccess(outcome);
    }
    return outcome.status == kSuccess;
  }

  void apply() {
    local_ = loadAgentSettings({.configFile = configFile_});  // before it has keys that only the patch knows
    // In another process namespace, the number is not the daemon's.
    if (const fs::path name = fmt::format("/proc/{}/comm", errand_.process);
        fs::exists(name) && readFile(name).starts_with("berth-")) {
      daemon_.emplace(errand_.process);
    }
    persist([&] { return isDone() || (tree().isWritable() && change()); });
    report_.installed = tree().patches().builds;
    for (const char* program : {"berth", "berth-run", "berth-patcher"}) {
      require({{siblingProgram(program), "--version"}, "/"});
    }
  }

  void require(const Command& command) const {
    if (const Outcome outcome = captureWithin(command, timeout()); outcome.status != 0) {
      throw Error("{}", describeFailure(command, outcome));
    }
  }

  void test() const {
    if (const std::vector<fs::path> plugins = ownPlugins(); !plugins.empty()) {
      require({Arguments{pluginRunner(), "check"} + Arguments(plugins.begin(), plugins.end()), "/"});
    }
    const Settings settings = settingsOnNode(errand_.settings, local_);
    for (const auto member : {&Settings::healthProgram, &Settings::patchCheckProgram}) {
      if ((settings.*member).empty() || (member == &Settings::healthProgram && !errand_.isInService)) {
        continue;
      }
      requireTrusted(settings.*member, local_.*member, configFile_);
      Command command{{settings.*member}, "/"};
      command.environment["SLURMD_NODENAME"] = report_.member;
      command.environment["BERTH_PATCH_BUILD"] = errand_.task.build;
      command.environment["BERTH_PATCH_ACTION"] = errand_.task.isRollback ? "rollback" : "install";
      require(command);
    }
  }

  void undo() {
    if (Installation::own() == nullptr) {
      return;
    }
    if (trial_) {
      std::exchange(trial_, nullptr)->finish(false);
    }
    if (const std::string problem = tree().recover(); !problem.empty()) {
      report_.problem +=
          fmt::format("{}the patch could not be taken back: {}", report_.problem.empty() ? "" : "; ", problem);
    }
  }

  fs::path configFile_;
  Settings local_;
  Patching report_;
  Errand errand_;
  File patch_ = File::inMemory();
  std::string patchPath_;
  std::unique_ptr<Trial> trial_;
  std::optional<ProcessHandle> daemon_;
};

}  // namespace

int serve(const Arguments& arguments) {
  if (arguments.size() != 2) {
    throw Error("serve takes a member's name and this host's berth.conf");
  }
  // It may run as root, so it does not take the controller's word.
  requirePlainName(replaceAll(replaceAll(arguments[0], kControllerPrefix, ""), ":", "."));
  Patcher(arguments[0], arguments[1]).run();
  return 0;
}

}  // namespace berth::patching

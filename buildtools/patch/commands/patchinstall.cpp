#include <algorithm>
#include <ctime>
#include <deque>

#include "buildtools/patch/commands/commands.hpp"
#include "buildtools/patch/commands/console.hpp"
#include "buildtools/patch/format/json.hpp"
#include "buildtools/patch/format/paths.hpp"
#include "buildtools/patch/install/execute.hpp"
#include "buildtools/patch/install/install.hpp"
#include "buildtools/patch/install/lineage.hpp"
#include "buildtools/patch/install/packages.hpp"
#include "buildtools/patch/install/trial.hpp"
#include "buildtools/patch/tree/baseline.hpp"
#include "buildtools/patch/tree/keys.hpp"
#include "common/install_tree.hpp"
#include "common/text.hpp"

namespace berth::patch {
namespace {

bool isRollback(const Event& event) { return event.action == Event::Action::kRollback; }

void listKeys(const std::vector<Key>& keys, bool asJson) {
  Json list = Json::array();
  std::string text;
  for (const Key& key : keys) {
    list.push_back({{"fingerprint", key.fingerprint}, {"name", key.name}, {"problem", key.problem}});
    text += fmt::format("{}  {}{}\n", key.fingerprint, key.name,
                        key.problem.empty() ? "" : fmt::format("  ({})", key.problem));
  }
  say(asJson ? list.dump(2, ' ', true, Json::error_handler_t::replace) + "\n" : text);
}

class Session {
 public:
  explicit Session(const InstallRequest& request) : request_(request), site_(request.site), tree_(site_.tree()) {}

  void run() {
    if (request_.listKeys) {
      listKeys(trustedKeys(tree_), request_.json);
      return;
    }
    prepare();
    if (request_.trust) {
      const std::string text = readFile(*request_.trust);
      site_.lock();
      for (const Key& key : trustKeys(tree_, text)) {
        say(fmt::format("{} {}  {}\n", key.problem.empty() ? "Trusted" : "Recorded as " + key.problem + ":",
                        key.fingerprint, key.name));
      }
    } else if (request_.revoke) {
      const Key key = revokeKey(tree_, *request_.revoke);
      say(fmt::format("No longer trusted: {}  {}\n", key.fingerprint, key.name));
    } else if (request_.pruneDays) {
      pruneOlderThan(*request_.pruneDays);
    } else if (request_.packageFixes) {
      requireFixesKept(Situation::onRecord(tree_), split(*request_.packageFixes, ','));
    } else if (request_.packageEvent == "removed") {
      dropMissingFromBaseline(tree_);
    } else if (!request_.packageEvent.empty()) {
      for (const std::string& build : retirePatches(tree_, request_.packageEvent == "last")) {
        say(fmt::format("Build {} is no longer installed as a patch.\n", build));
      }
    } else if (!request_.recover) {
      change();
    }
  }

 private:
  // A tree that has had no patch gets no state folder until it is about to change.
  void prepare() {
    if (request_.checkOnly && isInterrupted(tree_)) {
      throw NeedsRecovery(
          "another run is under way or was interrupted; when it has ended, run `patchinstall --recover`");
    }
    std::string outcome;
    if (!request_.checkOnly && tree_.hasState()) {
      site_.lock();
      try {
        outcome = recover(tree_);
        outcome = trim(outcome + "\n" + undoTrial(tree_));
      } catch (const std::exception& error) {
        throw NeedsRecovery(
            "cannot recover from an interrupted run: {}\nPut that right, then run `patchinstall --recover`.",
            error.what());
      }
    }
    if (!outcome.empty() || request_.recover) {
      say((outcome.empty() ? "Nothing needs recovery." : outcome) + "\n");
    }
  }

  void confirm(const std::string& question) const {
    if (!request_.silent && !ask(question)) {
      throw Error("nothing was changed");
    }
  }

  void readPatches() {
    for (const std::string& path : request_.patches) {
      std::string& signer = signers_.emplace_back();
      patches_.push_back(readPatch(path, [&](const std::string& text, const std::string& signature) {
        if (!signature.empty()) {
          signer = requireTrustedSignature(tree_, text, signature);
        } else if (!request_.allowUnsigned) {
          throw Error("it is not signed; get a signed one or, if you know where it came from, add --allow-unsigned");
        }
      }));
    }
  }

  // Patches that a reinstall of the product has undone are rolled back first, so that the record is true.
  void findPutBack() {
    const Situation situation(tree_);
    for (const Event& patch : situation.installed()) {
      if (isPutBack(situation, patch)) {
        putBack_.insert(putBack_.begin(), patch.fix.build);
        if (patch.madeSettings && !request_.settings) {
          throw Error(
              "the files of build {0} have been put back, but its settings are still made; undo them with "
              "`patchinstall -r {0}`, or add --settings",
              patch.fix.build);
        }
      }
    }
    if (!putBack_.empty()) {
      say(fmt::format("The files of these builds have been put back, as by a reinstall: {}\n", join(putBack_, " ")));
    }
  }

  // A rollback takes only the build number from a patch file, so it needs no key.
  [[nodiscard]] Plan planFor(size_t index, Situation& situation) const {
    if (index < putBack_.size()) {
      return planRollback(putBack_[index], situation);
    }
    index -= putBack_.size();
    if (!request_.rollBack) {
      return planInstall(patches_[index], signers_[index], situation, withSettings_);
    }
    const std::string& name = request_.patches[index];
    const std::string build = isBuildName(name) ? name : readPatch(name).manifest.fix.build;
    return request_.forget ? planForgetting(build, situation) : planRollback(build, situation);
  }

  // A patch can be forgotten in the middle of an upgrade too.
  [[nodiscard]] Situation present() const { return request_.forget ? Situation::onRecord(tree_) : Situation(tree_); }

  // Each on top of those before it, so that all are known to fit before the first is made.
  [[nodiscard]] std::vector<Plan> planAll() const {
    Situation situation = present();
    std::vector<Plan> plans;
    for (size_t i = 0; i < putBack_.size() + request_.patches.size(); ++i) {
      if (i > 0) {
        situation.assume(plans.back());
      }
      plans.push_back(planFor(i, situation));
    }
    return plans;
  }

  void show(const Plan& plan) const {
    const Event& event = plan.event;
    if (!plan.needless.empty()) {
      say(plan.needless + "\n");
      if (request_.settings && !event.fix.settings.empty()) {
        say("This run made no settings. Check these by hand:\n" + settingsText(event.fix));
      }
      return;
    }
    std::string text =
        fmt::format("{} build {} ({}) in {}: {}\n", isRollback(event) ? "Roll back" : "Install", event.fix.build,
                    join(event.fix.fixes, ", "), tree_.disk().display(""), event.fix.abstract);
    if (!isRollback(event)) {
      text += event.signer.empty() ? "It is not signed.\n" : fmt::format("It is signed with key {}.\n", event.signer);
    }
    std::vector<std::string> files;
    for (const Step& step : plan.transaction.steps) {
      if (!step.isShared) {
        files.push_back(fmt::format("{:<7}{}", step.verb(), printable(step.path)));
      }
    }
    text += request_.checkOnly && !files.empty() ? "  " + join(files, "\n  ") + "\n" : indentedList(files);
    if (!isRollback(event) && !event.fix.settings.empty()) {
      text += "It comes with these settings:\n" + settingsText(event.fix);
    }
    for (const std::string& note : plan.notes) {
      text += note + "\n";
    }
    say(text);
  }

  void report(const Event& event) const {
    say(fmt::format("{} build {}.\n", isRollback(event) ? "Rolled back" : "Installed", event.fix.build));
    if (!isRollback(event) && !withSettings_) {
      sayUnmadeSettings(event.fix);
    }
    if (!event.fix.restart.empty()) {
      say(fmt::format("Now restart {}.\n", join(event.fix.restart, ", ")));
    } else if (!request_.onTrial && tree_.product().isBerth()) {
      say("Daemons that are running keep their old programs. Restart them, or run this again with --cluster.\n");
    }
  }

  void change() {
    if (!request_.rollBack) {
      readPatches();
      findPutBack();
    }
    std::vector<Plan> plans = planAll();
    for (const Plan& plan : plans) {
      show(plan);
    }
    const auto isNeeded = [](const Plan& plan) { return plan.needless.empty(); };
    if (std::ranges::none_of(plans, isNeeded)) {
      return;
    }
    if (request_.checkOnly) {
      say("All checks pass. Nothing was changed.\n");
      return;
    }
    confirm("Go ahead?");
    const auto hasSettings = [&](const Plan& plan) { return isNeeded(plan) && !plan.event.fix.settings.empty(); };
    if (!request_.rollBack && !withSettings_ && !request_.silent && std::ranges::any_of(plans, hasSettings) &&
        ask("Make the settings too?")) {
      withSettings_ = true;
      plans = planAll();
    }
    site_.lock();
    if (isInterrupted(tree_) || History::load(tree_).nextNumber() != plans.front().event.number) {
      throw Busy("another patchinstall has changed {} meanwhile; run this again", tree_.disk().display(""));
    }
    for (size_t i = 0; i < plans.size(); ++i) {
      if (i > 0) {
        Situation situation = present();
        plans[i] = planFor(i, situation);
      }
      if (isNeeded(plans[i]) && request_.onTrial && !isRollback(plans[i].event)) {
        tryOut(plans[i]);
      } else if (isNeeded(plans[i])) {
        execute(tree_, plans[i]);
        report(plans[i].event);
      }
    }
  }

  void tryOut(const Plan& plan) {
    beginTrial(tree_, plan.event.fix.build);
    try {
      execute(tree_, plan);
    } catch (const NeedsRecovery&) {
      throw;
    } catch (const Error&) {
      undoTrial(tree_);
      throw;
    }
    report(plan.event);
    say(std::string(kOnTrialLine));
    if (trim(readLine()) != trim(kKeepLine)) {
      throw Error("{}", undoTrial(tree_));
    }
    confirmTrial(tree_);
  }

  void pruneOlderThan(unsigned days) {
    const History history = History::load(tree_);
    const std::vector<Event> installed = history.installed(tree_.product().version);
    std::set<uint64_t> numbers;
    std::vector<std::string> builds;
    for (const Event& event : history.events) {
      if (!event.isPruned && event.time <= std::time(nullptr) - (int64_t{days} * 86400)) {
        numbers.insert(event.number);
        if (std::ranges::contains(installed, event.number, &Event::number)) {
          builds.push_back(event.fix.build);
        }
      }
    }
    if (!builds.empty()) {
      say(
          fmt::format("Without their backups, these builds cannot be replaced by a cumulative patch, and cannot "
                      "be rolled back: {}\n",
                      join(builds, " ")));
    }
    if (!numbers.empty() && !request_.checkOnly) {
      confirm(fmt::format("Remove the backups that are {} days old or more?", days));
    }
    if (!history.events.empty() && !request_.checkOnly) {
      prune(tree_, numbers);
    }
    say(fmt::format("{} the backups of {} installs and rollbacks.\n", request_.checkOnly ? "Would prune" : "Pruned",
                    numbers.size()));
  }

  const InstallRequest& request_;
  Site site_;
  const Tree& tree_;
  bool withSettings_ = request_.settings;
  std::vector<std::string> putBack_;
  std::deque<Patch> patches_;
  std::deque<std::string> signers_;
};

}  // namespace

bool isBuildName(const std::string& name) {
  return isNumber(name) || (!fs::exists(name) && name.find_first_of("./") == std::string::npos);
}

void runPatchinstall(const InstallRequest& request) { Session(request).run(); }

}  // namespace berth::patch

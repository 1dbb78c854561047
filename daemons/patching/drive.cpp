#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "common/install_tree.hpp"
#include "common/status_line.hpp"
#include "common/text.hpp"
#include "daemons/commands/client.hpp"
#include "daemons/host/flags.hpp"
#include "daemons/host/places.hpp"
#include "daemons/model/host_list.hpp"
#include "daemons/patching/installation.hpp"
#include "daemons/patching/patcher.hpp"
#include "daemons/wire/event_loop.hpp"
#include "daemons/wire/sockets.hpp"

namespace berth::patching {
namespace {

using Phase = Rollout::Phase;
using Stage = Participant::Stage;

constexpr size_t kGroupsShown = 10;

void say(const std::string& text) {
  const auto cleared = clearStatusLine();
  std::ignore = std::fputs((text + "\n").c_str(), stdout);
  std::ignore = std::fflush(stdout);
}

// What a host has said is not trusted with the terminal.
std::string indented(const std::string& text) {
  Words lines = split(text, '\n');
  std::ranges::transform(lines, lines.begin(), printable);
  return "  " + join(lines, "\n  ");
}

std::string listOf(Words names) {
  std::ranges::sort(names, isNaturallyBefore);
  const auto hosts =
      std::ranges::stable_partition(names, [](const std::string& name) { return name.starts_with(kControllerPrefix); });
  Words parts(names.begin(), hosts.begin());
  if (!hosts.empty()) {
    parts.push_back(compressHosts({hosts.begin(), hosts.end()}));
  }
  return printable(join(parts, ", "));
}

// Each text once, under the members that have it.
std::string grouped(const RolloutView& view, const std::function<std::string(const Participant&)>& textOf) {
  std::map<std::string, Words> groups;
  for (const Participant& member : view.members) {
    if (const std::string text = textOf(member); !text.empty()) {
      groups[text].push_back(member.name);
    }
  }
  Words blocks;
  for (const auto& [text, names] : groups) {
    if (blocks.size() == kGroupsShown) {
      blocks.push_back(fmt::format("and {} more; see the controller's log", groups.size() - kGroupsShown));
      break;
    }
    blocks.push_back(fmt::format("{}:\n{}", listOf(names), indented(text)));
  }
  return join(blocks, "\n");
}

std::map<uint32_t, std::vector<Participant>> wavesOf(const RolloutView& view) {
  std::map<uint32_t, std::vector<Participant>> waves;
  for (const Participant& member : view.members) {
    if (member.stage != Stage::kLeftOut) {
      waves[member.wave].push_back(member);
    }
  }
  return waves;
}

Words namesOf(const std::vector<Participant>& members, const std::function<bool(const Participant&)>& isWanted) {
  Words names;
  for (const Participant& member : members) {
    if (isWanted(member)) {
      names.push_back(member.name);
    }
  }
  return names;
}

bool anyone(const Participant&) { return true; }

std::string describeRestarts(const std::vector<Participant>& wave) {
  const size_t restarted = namesOf(wave, &Participant::wasRestarted).size();
  if (restarted == 0) {
    return "with no need to restart";
  }
  return restarted == wave.size() ? "restarted" : fmt::format("{} restarted", restarted);
}

void showPlan(const RolloutView& view) {
  const Words& plans = view.rollout.plans;
  say(grouped(view, [&](const Participant& member) {
    return member.stage != Stage::kLeftOut && member.plan < plans.size() ? plans[member.plan] : "";
  }));
  Words order;
  for (const auto& [number, wave] : wavesOf(view)) {
    order.push_back(listOf(namesOf(wave, anyone)));
  }
  say(fmt::format("In this order, changing a shared tree once and restarting only what has changed:\n  {}",
                  trim(indentedList(order))));
  for (const std::string& remark : view.rollout.remarks) {
    say(printable(remark));
  }
}

class Driver {
 public:
  Driver(Rollout rollout, bool showsPlan) : wanted_(std::move(rollout)), showsPlan_(showsPlan) {}

  int run(const std::string& patchFile) {
    const File patch = patchFile.empty() ? File() : File(patchFile, O_RDONLY);
    const uint64_t size = patchFile.empty() ? 0 : fs::file_size(patchFile);
    if (size > kClusterPatchLimit) {
      throw Error("a patch for a cluster has at most {} MiB; install this one host by host", kClusterPatchLimit >> 20);
    }
    wanted_.task.pieces = static_cast<uint32_t>((size + kPatchPieceSize - 1) / kPatchPieceSize);
    begin();
    if (view_.rollout.task.id == wanted_.task.id) {
      std::string buffer(kPatchPieceSize, '\0');
      for (uint32_t piece = 0; piece < wanted_.task.pieces; ++piece) {
        client_.ask<Done>(
            PatchPiece{wanted_.task.id, piece, std::string(patch.readAt(piece * kPatchPieceSize, buffer))});
      }
    } else if (!joinEarlier()) {
      return kSuccess;
    }
    follow();
    // To stop an install takes nothing from the hosts that had the patch before it.
    if (isStoppingInstall() && std::ranges::any_of(view_.members, [&](const Participant& member) {
          return has(member.before, wanted_.task);
        })) {
      begin();
      follow();
    }
    return conclude();
  }

 private:
  void begin() {
    view_ = client_.ask<RolloutView>(BeginRollout{wanted_, place_});
    wavesShown_ = 0;
  }

  [[nodiscard]] bool isStoppingInstall() const { return wanted_.task.isRollback && !view_.rollout.task.isRollback; }

  bool joinEarlier() {
    showsPlan_ = false;
    say(fmt::format("The {} of build {} is under way; {}.", view_.rollout.task.isRollback ? "rollback" : "rollout",
                    wanted_.task.build, isStoppingInstall() ? "this takes it back" : "this follows it"));
    return !wanted_.onlyChecks;
  }

  void follow() {
    const Activity activity("Waiting for the hosts");
    for (const std::string id = view_.rollout.task.id;;) {
      showProgress();
      if (!view_.rollout.isActive()) {
        return;
      }
      for (const std::string& member : view_.unserved) {
        if (double& next = nextSummons_[{member, view_.rollout.phase}]; loop::now() > next) {
          Process({{siblingProgram("berth-patcher"), "serve", member, defaultConfigFile()}, "/"}, {}).release();
          next = loop::now() + kSummonInterval;
        }
      }
      ::usleep(static_cast<useconds_t>(30'000 + (100 * view_.members.size())));
      view_ = client_.ask<RolloutView>(DescribeRollout{place_});
      if (view_.rollout.task.id != id) {
        throw Error("another rollout has begun meanwhile; `pversions --cluster` shows where things stand");
      }
    }
  }

  void showProgress() {
    const Phase phase = view_.rollout.phase;
    if ((phase == Phase::kPatching || phase == Phase::kKeeping || phase == Phase::kDone) &&
        std::exchange(showsPlan_, false)) {
      showPlan(view_);
    }
    const auto waves = wavesOf(view_);
    size_t place = 0;
    for (const auto& [number, wave] : waves) {
      const auto isThrough = [](const Participant& member) {
        return member.stage == Stage::kHealthy || member.stage == Stage::kKept;
      };
      if (++place > wavesShown_ && std::ranges::all_of(wave, isThrough)) {
        say(fmt::format("[{}/{}] {}: healthy, {} ({:.1f} s)", place, waves.size(), listOf(namesOf(wave, anyone)),
                        describeRestarts(wave), loop::now() - start_));
        wavesShown_ = place;
      }
    }
    if (phase == Phase::kUndoing && !view_.rollout.task.isRollback && !std::exchange(hasSaidUndoing_, true)) {
      say("Taking the patch back from every host that has it.");
    }
  }

  [[nodiscard]] int conclude() const {
    const Rollout& rollout = view_.rollout;
    const std::string problems = grouped(view_, &Participant::problem);
    if (rollout.phase == Phase::kFailed && (!isStoppingInstall() || !problems.empty())) {
      throw Error("{}{}\n{}", printable(rollout.failure), problems.empty() ? "" : "\n" + problems, describeAftermath());
    }
    const Words absent = view_.absent + namesOf(view_.members, [](const Participant& member) {
                           return member.stage == Stage::kLeftOut;
                         });
    if (!absent.empty()) {
      const std::set<std::string> each(absent.begin(), absent.end());
      say(fmt::format("Out of reach, and to catch up before they take jobs: {}", listOf({each.begin(), each.end()})));
    }
    if (!problems.empty()) {
      throw Error("build {} is {}, but not every host has confirmed that; see `pversions --cluster`\n{}",
                  rollout.task.build, rollout.task.isRollback ? "rolled back" : "installed", problems);
    }
    const char* done = wanted_.task.isRollback ? "Rolled back" : "Installed";
    say(rollout.onlyChecks ? "All checks pass. Nothing was changed."
                           : fmt::format("{} build {} on the cluster.", done, rollout.task.build));
    return kSuccess;
  }

  [[nodiscard]] std::string describeAftermath() const {
    const auto at = [&](Stage stage) {
      return namesOf(view_.members, [&](const Participant& member) { return member.stage == stage; });
    };
    if (std::ranges::all_of(view_.members, [](const Participant& member) {
          return member.stage <= Stage::kChecked || member.stage == Stage::kLeftOut;
        })) {
      return "Nothing was changed.";
    }
    if (view_.rollout.task.isRollback) {
      return "The rollback has stopped there. `pversions --cluster` shows where things stand; run this again to go on.";
    }
    const Words doubtful = namesOf(view_.members, [](const Participant& member) {
      return member.stage > Stage::kChecked && member.stage < Stage::kRestored;
    });
    return fmt::format(
        "{}{}", at(Stage::kRestored).empty() ? "" : "Rolled back: " + listOf(at(Stage::kRestored)) + ". ",
        doubtful.empty() ? "The cluster is as it was."
                         : fmt::format("Not confirmed, though each rolls back by itself: {}.", listOf(doubtful)));
  }

  Rollout wanted_;
  bool showsPlan_;
  commands::Client client_;
  std::string place_ = Installation::own() != nullptr ? Installation::own()->place() : "";
  RolloutView view_;
  std::map<std::pair<std::string, Phase>, double> nextSummons_;
  size_t wavesShown_ = 0;
  bool hasSaidUndoing_ = false;
  double start_ = loop::now();
};

}  // namespace

int drive(const Arguments& arguments) {
  Rollout rollout{.task = {.id = toHex(randomBytes(8))}};
  bool showsPlan = true;
  std::string patch;
  const auto number = [](std::string_view text) { return static_cast<uint32_t>(parsePositive(text)); };
  const Flags flags = {{"build", 0, "N", "", store(rollout.task.build)},
                       {"patch", 0, "FILE", "", store(patch)},
                       {"settings", 0, "", "", setTo(rollout.task.withSettings)},
                       {"check", 0, "", "", setTo(rollout.onlyChecks)},
                       {"no-plan", 0, "", "", setTo(showsPlan, false)},
                       {"wave", 0, "N", "", store(rollout.waveSize, +number)},
                       {"canary", 0, "HOST", "", store(rollout.canary)},
                       {"timeout", 0, "SECONDS", "", store(rollout.timeout, parsePositive)}};
  parseFlags(flags, {}, arguments);
  rollout.task.isRollback = patch.empty();
  return Driver(std::move(rollout), showsPlan).run(patch);
}

}  // namespace berth::patching

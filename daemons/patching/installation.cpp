#include "daemons/patching/installation.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include "common/error.hpp"
#include "common/install_tree.hpp"
#include "common/text.hpp"
#include "daemons/host/log.hpp"
#include "daemons/host/places.hpp"
#include "daemons/patching/waiting.hpp"

namespace berth::patching {
namespace {

constexpr double kQueryWait = 10;

}  // namespace

Stamp stampOf(const fs::path& file) {
  struct stat status{};
  return ::stat(file.c_str(), &status) == 0 ? Stamp{status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec}
                                            : Stamp();
}

Installation::Installation(const fs::path& prefix)
    : prefix_(prefix),
      top_(topOfTree(prefix)),
      state_(top_ / (top_ == "/" ? kPackagedPatchStateFolder : kPatchStateFolder)) {}

const Installation* Installation::own() {
  static const std::optional<Installation> found = []() -> std::optional<Installation> {
    const fs::path prefix = ownPrefix();
    return fs::exists(prefix / "share/berth/product.json") ? std::optional(Installation(prefix)) : std::nullopt;
  }();
  return found ? &*found : nullptr;
}

std::string Installation::place() const {
  struct stat status{};
  ::stat(prefix_.c_str(), &status);
  return fmt::format("{}/{}/{}", trim(readFile("/proc/sys/kernel/random/boot_id")), status.st_dev, status.st_ino);
}

bool Installation::isWritable() const {
  struct stat status{};
  return ::stat(top_.c_str(), &status) == 0 && (::geteuid() == 0 || ::geteuid() == status.st_uid) &&
         ::access((fs::exists(state_) ? state_ : state_.parent_path()).c_str(), W_OK) == 0;
}

Patches Installation::patches() const {
  const Command command{{prefix_ / "bin/pversions", "--top", top_, "--plain"}, "/"};
  const Outcome outcome = captureWithin(command, kQueryWait);
  Patches found;
  for (const std::string& line : split(outcome.output, '\n')) {
    Words fields = splitFields(line, '\t');
    fields.resize(3);
    if (fields[0] == "base") {
      found.base = fields[1];
    } else if (fields[0] == "build") {
      found.builds.push_back(fields[1]);
    } else if (fields[0] == "setting" && fs::path(fields[1]).filename() == "berth.conf") {
      found.settings.push_back(fields[2]);
    } else if (fields[0] == "retired") {
      found.retiredKeys.push_back(fields[1]);
    }
  }
  if (outcome.status != 0 || found.base.empty()) {
    throw Error("{}", describeFailure(command, outcome));
  }
  return found;
}

Command Installation::patchinstall(const Arguments& arguments) const {
  return {Arguments{prefix_ / "bin/patchinstall", "--top", top_} + arguments, "/"};
}

std::string Installation::recover() const {
  if ((!fs::exists(stateFile(kJournalFile)) && !fs::exists(stateFile(kTrialFile))) || !isWritable()) {
    return "";
  }
  Command command = patchinstall({"--recover"});
  if (::access(stateFile(kRescueFile).c_str(), X_OK) == 0) {
    command.arguments[0] = stateFile(kRescueFile);
  }
  try {
    const Outcome outcome = capture(command);
    return outcome.status == kSuccess || outcome.status == kTreeBusy ? "" : describeFailure(command, outcome);
  } catch (const Error& error) {
    return error.what();
  }
}

Config loadDaemonConfig(const DaemonOptions& options) {
  const Installation* tree = Installation::own();
  const bool isPatched = tree != nullptr && fs::exists(tree->stateFile(kHistoryFile));
  const auto load = [&](const Patches& patches) {
    const std::string more =
        options.isPrivate && !patches.settings.empty() ? "\n\n" + join(patches.settings, "\n") : "";
    return Config::parse(readFile(options.configFile) + more, options.configFile, readIncluded, patches.retiredKeys);
  };
  if (!isPatched || !options.isPrivate) {
    try {
      return load({});
    } catch (const Error&) {
      if (!isPatched) {
        throw;
      }
    }
  }
  Config config = load(tree->patches());
  for (const std::string& key : config.skippedKeys) {
    log::warning("{} came with a patch that was rolled back, and is skipped; take it out of {}", key,
                 options.configFile.native());
  }
  return config;
}

Settings loadAgentSettings(const DaemonOptions& options) {
  return (fs::exists(options.configFile) ? loadDaemonConfig(options) : Config::parse("", "")).settings;
}

}  // namespace berth::patching

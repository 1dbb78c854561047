#include "daemons/patching/installation.hpp"

#include <poll.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "common/error.hpp"
#include "common/install_tree.hpp"
#include "common/text.hpp"
#include "daemons/host/log.hpp"
#include "daemons/host/places.hpp"
#include "daemons/host/process_tree.hpp"

namespace berth::patching {
namespace {

constexpr double kQueryWait = 10;
constexpr int kOverran = 124;  // as timeout(1) has it

}  // namespace

Stamp stampOf(const fs::path& file) {
  struct stat status{};
  return ::stat(file.c_str(), &status) == 0 ? Stamp{status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec}
                                            : Stamp();
}

Installation::Installation(const fs::path& prefix)
    : prefix_(prefix),
      top_(prefix == "/usr" ? "/" : prefix),
      state_(top_ / (top_ == "/" ? kPackagedPatchStateFolder : kPatchStateFolder)) {}

const Installation* Installation::own() {
  static const std::optional<Installation> found = []() -> std::optional<Installation> {
    const fs::path above = ownFolder().parent_path();
    const fs::path prefix = above.filename() == "libexec" ? above.parent_path() : above;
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
    return Config::parse(
        readFile(options.configFile) + more, options.configFile,
        [](const std::string& included) { return readFile(included); }, patches.retiredKeys);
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

Outcome captureWithin(const Command& command, double seconds) {
  const File output = File::inMemory();
  const pid_t child = Process(command, {nullptr, &output, &output}).release();
  const bool isInTime = ProcessHandle(child).hasEnded(seconds);
  ::kill(-child, SIGKILL);
  int status = 0;
  TEMP_FAILURE_RETRY(::waitpid(child, &status, 0));
  return {isInTime ? exitCodeOf(status) : kOverran, capturedText(output),
          isInTime ? "" : fmt::format("it ran for over {} s", seconds)};
}

std::string describeFailure(const Command& command, const Outcome& outcome) {
  const Words lines = split(outcome.output + "\n" + outcome.errors, '\n');
  return fmt::format("{} failed with status {}{:.300}", fs::path(command.arguments.at(0)).filename().native(),
                     outcome.status, lines.empty() ? "" : ": " + printable(lines.back()));
}

// glibc has functions for these only from 2.36.
ProcessHandle::ProcessHandle(pid_t process)
    : handle_(File::adopt(static_cast<int>(::syscall(SYS_pidfd_open, process, 0)), "a process")) {
  if (handle_.descriptor() < 0) {
    throw systemError("watch", fmt::format("process {}", process));
  }
}

bool ProcessHandle::hasEnded(double seconds) const { return isReadable(handle_, seconds); }

void ProcessHandle::signal(int number) const {
  ::syscall(SYS_pidfd_send_signal, handle_.descriptor(), number, nullptr, 0);
}

bool isReadable(const File& file, double seconds) {
  pollfd wanted{file.descriptor(), POLLIN, 0};
  return TEMP_FAILURE_RETRY(::poll(&wanted, 1, static_cast<int>(seconds * 1000))) > 0;
}

}  // namespace berth::patching

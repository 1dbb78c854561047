#include "daemons/commands/program.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "common/build_info.hpp"
#include "common/status_line.hpp"
#include "common/text.hpp"

namespace berth::commands {
namespace {

std::string_view commandName = "berth";

int showCommands(std::span<const Entry> entries, const std::string& word) {
  if (word == "--version" || word == "-V") {
    fmt::print("berth {}{}\n", berthVersion(), berthSitePatches());
    return 0;
  }
  if (!word.empty() && word != "--help" && word != "-h" && word != "help") {
    throw Error("there is no command '{}'; --help lists them", printable(word));
  }
  fmt::print("Usage: berth COMMAND [ARGUMENT]...\n\n");
  for (const Entry& entry : entries) {
    fmt::print("  {:13} {}\n", entry.name, entry.summary);
  }
  fmt::print("\nEach has its own --help. Examples:\n  berth up -- srun hostname\n  berth sbatch --time=10 job.sh\n");
  return word.empty() ? 1 : 0;
}

}  // namespace

void inform(std::string_view text) {
  const auto cleared = clearStatusLine();
  std::fflush(stdout);
  std::fputs(fmt::format("{}: {}\n", commandName, text).c_str(), stderr);
}

void complain(std::string_view text) { inform(fmt::format("error: {}", text)); }

void parseOnlyFlags(const Flags& flags, const Usage& usage, const Arguments& arguments) {
  if (const Arguments rest = parseFlags(flags, usage, arguments); !rest.empty()) {
    throw Error("Unknown arguments: {}", join(rest, " "));
  }
}

File ownStream(int descriptor) {
  File copy = File::duplicate(descriptor, "a standard stream");
  return copy.descriptor() < 0 ? File("/dev/null", O_RDWR) : std::move(copy);
}

pid_t startInForeground(Command command) {
  command.needsTerminal = true;
  const File input = ownStream(STDIN_FILENO);
  const File output = ownStream(STDOUT_FILENO);
  const File errors = ownStream(STDERR_FILENO);
  return Process(command, {&input, &output, &errors}).release();
}

int runProgram(std::span<const Entry> entries, int count, char** words) {
  int usageStatus = 1;
  try {
    const std::string_view path = count > 0 ? words[0] : "";
    auto entry = std::ranges::find(entries, path.substr(path.rfind('/') + 1), &Entry::name);
    int skipped = 1;
    if (entry == entries.end()) {
      const std::string word = count > 1 ? words[skipped++] : "";
      entry = std::ranges::find(entries, word, &Entry::name);
      if (entry == entries.end()) {
        return showCommands(entries, word);
      }
    }
    commandName = skipped == 1 || entry->name.starts_with('s') ? entry->name : commandName;
    usageStatus = entry->usageStatus;
    const int status = entry->run({words + skipped, words + count});
    if (std::fflush(stdout) != 0) {
      throw systemError("write", "the output");
    }
    return status;
  } catch (const UsageError& error) {
    complain(error.what());
    return usageStatus;
  } catch (const std::exception& error) {
    complain(error.what());
    return 1;
  }
}

}  // namespace berth::commands

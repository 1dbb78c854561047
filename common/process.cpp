#include "common/process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "common/error.hpp"
#include "common/interrupt.hpp"
#include "common/text.hpp"

namespace berth {
namespace {

std::vector<char*> pointersTo(Arguments& strings) {
  std::vector<char*> pointers(strings.size() + 1);
  for (size_t i = 0; i < strings.size(); ++i) {
    pointers[i] = strings[i].data();
  }
  return pointers;
}

class SpawnSetup {
 public:
  SpawnSetup(const Command& command, const Streams& streams) {
    ::posix_spawn_file_actions_init(&actions_);
    redirect(STDIN_FILENO, streams.input);
    redirect(STDOUT_FILENO, streams.output);
    redirect(STDERR_FILENO, streams.errors);
    if (!command.folder.empty()) {
      ::posix_spawn_file_actions_addchdir_np(&actions_, command.folder.c_str());
    }

    // Undo what watchForInterrupts() blocked and ignored.
    ::posix_spawnattr_init(&attributes_);
    sigset_t signals;
    sigemptyset(&signals);
    ::posix_spawnattr_setsigmask(&attributes_, &signals);
    sigaddset(&signals, SIGPIPE);
    ::posix_spawnattr_setsigdefault(&attributes_, &signals);
    const int group = command.needsTerminal ? 0 : POSIX_SPAWN_SETSID;
    ::posix_spawnattr_setflags(&attributes_,
                               static_cast<short>(POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | group));
  }
  SpawnSetup(const SpawnSetup&) = delete;
  SpawnSetup& operator=(const SpawnSetup&) = delete;
  ~SpawnSetup() {
    ::posix_spawn_file_actions_destroy(&actions_);
    ::posix_spawnattr_destroy(&attributes_);
  }

  [[nodiscard]] pid_t spawn(const fs::path& program, Arguments arguments, Arguments variables) const {
    pid_t pid = 0;
    if (const int error = ::posix_spawn(&pid, program.c_str(), &actions_, &attributes_, pointersTo(arguments).data(),
                                        pointersTo(variables).data());
        error != 0) {
      throw systemError("run", program.native(), error);
    }
    return pid;
  }

 private:
  void redirect(int descriptor, const File* file) {
    if (file == nullptr) {
      ::posix_spawn_file_actions_addopen(&actions_, descriptor, "/dev/null", O_RDWR, 0);
    } else {
      ::posix_spawn_file_actions_adddup2(&actions_, file->descriptor(), descriptor);
    }
  }

  posix_spawn_file_actions_t actions_{};
  posix_spawnattr_t attributes_{};
};

// An interrupted make or ninja needs a moment to stop its own children.
void endGroup(pid_t group) {
  for (int tick = 0; interrupted() && tick < 100 && ::kill(group, 0) == 0; ++tick) {
    ::usleep(10'000);
  }
  ::kill(group, SIGKILL);
}

}  // namespace

const Environment& userEnvironment() {
  static const Environment environment = [] {
    Environment variables;
    for (char* const* entry = environ; *entry != nullptr; ++entry) {
      const std::string_view text = *entry;
      if (auto [name, value, hasEquals] = Assignment::of(text); hasEquals) {
        variables.emplace(std::move(name), std::move(value));
      }
    }
    return variables;
  }();
  return environment;
}

std::string variable(const Environment& environment, const std::string& name) {
  const auto found = environment.find(name);
  return found == environment.end() ? "" : found->second;
}

Process::Process(const Command& command, const Streams& streams) {
  throwIfInterrupted();
  const std::string& name = command.program.empty() ? command.arguments.at(0) : command.program.native();
  const std::optional<fs::path> program = !name.contains('/') ? findProgram(name, command.environment) : name;
  if (!program) {
    throw Error("cannot run {}: it is not on PATH; install it", name);
  }
  Arguments variables;
  for (const auto& [key, value] : command.environment) {
    variables.push_back(fmt::format("{}={}", key, value));
  }
  pid_ = SpawnSetup(command, streams).spawn(*program, command.arguments, variables);
  killTarget_ = command.needsTerminal ? pid_ : -pid_;
  killOnInterrupt(killTarget_);
}

Process::~Process() {
  if (pid_ != 0) {
    ::kill(killTarget_, SIGKILL);
    reap();
  }
}

int Process::wait() {
  const int status = reap();
  throwIfInterrupted();
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

pid_t Process::release() {
  spareOnInterrupt(killTarget_);
  return std::exchange(pid_, 0);
}

int Process::reap() noexcept {
  int status = 0;
  TEMP_FAILURE_RETRY(::waitpid(pid_, &status, 0));
  pid_ = 0;
  spareOnInterrupt(killTarget_);
  if (killTarget_ < 0) {
    endGroup(killTarget_);
  }
  return status;
}

std::string capturedText(const File& file) {
  std::string text;
  file.rewind();
  file.readBlocks([&](std::string_view block) { text.append(block); });
  return text;
}

Outcome capture(const Command& command, std::string_view input) {
  // Files, unlike pipes, cannot deadlock, and nobody waits for an agent that the child left running.
  const File source = File::inMemory();
  const File output = File::inMemory();
  const File errors = File::inMemory();
  source.write(input);
  source.rewind();
  const int status = Process(command, {&source, &output, &errors}).wait();
  return {status, capturedText(output), capturedText(errors)};
}

void replaceWith(const Arguments& arguments) {
  Arguments copies = arguments;
  ::execv(copies.at(0).c_str(), pointersTo(copies).data());
  throw systemError("run", arguments[0]);
}

std::string outputOf(const Command& command, std::string_view input) {
  Outcome outcome = capture(command, input);
  if (outcome.status != 0) {
    throw Error("`{}` failed with status {}:\n{}", displayCommand(command.arguments), outcome.status,
                trim(outcome.errors));
  }
  if (outcome.output.ends_with('\n')) {
    outcome.output.pop_back();
  }
  return std::move(outcome.output);
}

std::optional<fs::path> findProgram(const std::string& name, const Environment& environment) {
  const std::string path = variable(environment, "PATH");
  for (const std::string& folder : split(path.empty() ? "/usr/bin:/bin" : path, ':')) {
    fs::path candidate = fs::absolute(folder) / name;
    if (::access(candidate.c_str(), X_OK) == 0 && fs::is_regular_file(candidate)) {
      return candidate;
    }
  }
  return std::nullopt;
}

std::string displayCommand(const Arguments& arguments) {
  Arguments words;
  for (const std::string& argument : arguments) {
    const bool plain = !argument.empty() && argument.find_first_of(" \t\n\"'\\$`*?&|;<>(){}") == std::string::npos;
    words.push_back(plain ? argument : fmt::format("'{}'", replaceAll(argument, "'", "'\\''")));
  }
  return join(words, " ");
}

}  // namespace berth

#pragma once

#include <sys/types.h>

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/file.hpp"

namespace berth {

using Arguments = std::vector<std::string>;
using Environment = std::map<std::string, std::string>;

const Environment& userEnvironment();

// Empty if the variable is not set.
std::string variable(const Environment& environment, const std::string& name);

struct Command {
  Arguments arguments;
  fs::path folder;  // empty for the current one
  Environment environment = userEnvironment();
  // Lets the program ask for a password. Any other gets a process group of its own, which ends with it.
  bool needsTerminal = false;
  fs::path program;  // to run in place of the first argument
};

// Null stands for /dev/null.
struct Streams {
  const File* input = nullptr;
  const File* output = nullptr;
  const File* errors = nullptr;
};

// A running program. It is killed if nobody waits for it.
class Process {
 public:
  Process(const Command& command, const Streams& streams);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  // The exit status, or 128 plus the fatal signal.
  int wait();
  // Lets it run on. Reaping it is now up to the caller.
  pid_t release();

 private:
  int reap() noexcept;

  pid_t pid_ = 0;
  pid_t killTarget_ = 0;
};

struct Outcome {
  int status = 0;
  std::string output;
  std::string errors;
};

Outcome capture(const Command& command, std::string_view input = {});

// The output of a program that has to succeed, less its last newline.
std::string outputOf(const Command& command, std::string_view input = {});

// Turns into another program.
[[noreturn]] void replaceWith(const Arguments& arguments);

// All that a child wrote to a file from File::inMemory().
std::string capturedText(const File& file);

// Searches the environment's PATH.
std::optional<fs::path> findProgram(const std::string& name, const Environment& environment);

// The arguments as a user would type them, for logs and plans.
std::string displayCommand(const Arguments& arguments);

inline Arguments operator+(Arguments first, const Arguments& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

}  // namespace berth

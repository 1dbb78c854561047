#pragma once

#include <functional>

#include "common/error.hpp"
#include "common/process.hpp"

// Command lines, as getopt_long reads them, which is what scripts written for Slurm expect.
namespace berth {

struct UsageError : Error {
  using Error::Error;
};

struct Flag {
  const char* name = "";
  char letter = 0;
  std::string_view value;  // its name in the help, in [] if it is optional; empty if there is none
  std::string_view help;   // empty to leave it out
  std::function<void(const std::string&)> apply;
  const char* variable = nullptr;  // that can give it too
};

using Flags = std::vector<Flag>;

struct Usage {
  std::string_view synopsis;
  std::string_view examples;
  bool endsAtOperand = false;  // what follows the first one is not for this program
  bool hasOneDash = false;     // before each name, as in PBS and LSF
};

// Applies the flags and returns the operands. For --help and --version it prints, and ends the program.
Arguments parseFlags(const Flags& flags, const Usage& usage, const Arguments& arguments);
void applyVariables(const Flags& flags, const Environment& environment, std::string_view prefix);

// All of standard input, up to the limit for a text file.
std::string readInput();

inline auto setTo(bool& target, bool value = true) {
  return [&target, value](const std::string&) { target = value; };
}

template <typename Target>
auto store(Target& target) {
  return [&target](const std::string& text) { target = text; };
}

template <typename Target, typename Value>
auto store(Target& target, Value (*parse)(std::string_view)) {
  return [&target, parse](const std::string& text) { target = parse(text); };
}

}  // namespace berth

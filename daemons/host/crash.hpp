#pragma once

#include <array>
#include <csignal>

namespace berth {

constexpr std::array kFatalSignals = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT};

// From now on a fatal signal writes the program's version and a backtrace to standard error, before it takes effect.
void reportCrashes(const char* program);

// And to this descriptor too.
void reportCrashesTo(int descriptor);

}  // namespace berth

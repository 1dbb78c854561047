#pragma once

#include <termios.h>

#include "daemons/wire/streams.hpp"

namespace berth::commands {

WindowSize windowSize();

// While it exists, a terminal on standard input passes on every key as it is.
class RawTerminal {
 public:
  RawTerminal();
  RawTerminal(const RawTerminal&) = delete;
  RawTerminal& operator=(const RawTerminal&) = delete;
  ~RawTerminal();

 private:
  std::optional<termios> before_;
};

// Reading a terminal from the background would stop the process.
bool isInputInBackground();

}  // namespace berth::commands

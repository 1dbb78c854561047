#include "daemons/commands/run/terminal.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

namespace berth::commands {

WindowSize windowSize() {
  winsize size{24, 80};
  ::ioctl(STDIN_FILENO, TIOCGWINSZ, &size);
  return {size.ws_row, size.ws_col};
}

RawTerminal::RawTerminal() {
  if (termios settings{}; ::tcgetattr(STDIN_FILENO, &settings) == 0) {
    before_ = settings;
    ::cfmakeraw(&settings);
    ::tcsetattr(STDIN_FILENO, TCSADRAIN, &settings);
  }
}

RawTerminal::~RawTerminal() {
  if (before_) {
    ::tcsetattr(STDIN_FILENO, TCSADRAIN, &*before_);
  }
}

bool isInputInBackground() {
  const pid_t foreground = ::tcgetpgrp(STDIN_FILENO);
  return foreground > 0 && foreground != ::getpgrp();
}

}  // namespace berth::commands

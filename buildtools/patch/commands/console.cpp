#include "buildtools/patch/commands/console.hpp"

#include <poll.h>
#include <unistd.h>

#include "common/error.hpp"
#include "common/interrupt.hpp"
#include "common/text.hpp"

namespace berth::patch {

void say(const std::string& text) {
  std::ignore = std::fputs(text.c_str(), stdout);
  std::ignore = std::fflush(stdout);
}

std::string readLine() {
  for (pollfd input{STDIN_FILENO, POLLIN, 0}; ::poll(&input, 1, 100) <= 0;) {
    throwIfInterrupted();
  }
  std::string line(256, '\0');
  line.resize(static_cast<size_t>(std::max<ssize_t>(::read(STDIN_FILENO, line.data(), line.size()), 0)));
  return line;
}

bool ask(const std::string& question) {
  if (::isatty(STDIN_FILENO) == 0) {
    throw Error("there is no terminal to ask on, so nothing was changed; add --silent to go ahead");
  }
  say(question + " [y/N] ");
  const std::string answer = toLower(trim(readLine()));
  return answer == "y" || answer == "yes";
}

std::string settingsText(const Fix& fix) {
  std::string text;
  for (const Setting& setting : fix.settings) {
    text += fmt::format("  {}: {}\n", printable(setting.file), setting.line());
  }
  return text;
}

void sayUnmadeSettings(const Fix& fix) {
  if (!fix.settings.empty()) {
    say("Its settings were not made. Make them by hand:\n" + settingsText(fix));
  }
}

}  // namespace berth::patch

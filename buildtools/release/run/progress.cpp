#include "buildtools/release/run/progress.hpp"

#include <fcntl.h>

#include <algorithm>
#include <chrono>
#include <cstdio>

#include "buildtools/release/git/url.hpp"
#include "common/error.hpp"
#include "common/interrupt.hpp"
#include "common/status_line.hpp"
#include "common/text.hpp"

namespace berth::release {
namespace {

using Clock = std::chrono::steady_clock;

constexpr size_t kFailureLines = 20;

std::atomic<bool> isInLine = false;

// A closed or full standard error must not stop a build.
void show(const std::string& text) {
  std::ignore = std::fputs(text.c_str(), stderr);
  isInLine = !text.ends_with('\n');
}

double secondsSince(Clock::time_point start) { return std::chrono::duration<double>(Clock::now() - start).count(); }

// The terminal's last line shows the step, its time so far and the newest line of its log. It is redrawn only once the
// log has one, so that a password prompt stays in view.
std::unique_ptr<Redrawing> showLive(const std::string& title, const Log& log) {
  drawStatusLine(title + " ... ");
  return std::make_unique<Redrawing>([&title, &log](int64_t age) {
    for (const std::string& newest : log.lastLines(1)) {
      drawStatusLine(fmt::format("{} {} s  {}", title, age, withoutCredentials(newest)));
    }
  });
}

}  // namespace

Log::Log(fs::path path) : path_(std::move(path)), file_(path_, O_RDWR | O_CREAT | O_APPEND, 0600) {}

void Log::run(const Command& command) const {
  file_.write(withoutCredentials(fmt::format("$ {}\n", displayCommand(command.arguments))));
  if (const int status = Process(command, {.output = &file_, .errors = &file_}).wait(); status != 0) {
    throw Error("{} ended with status {}", command.arguments.front(), status);
  }
}

std::vector<std::string> Log::lastLines(size_t count) const {
  std::string buffer(size_t{16} << 10, '\0');
  const uintmax_t size = fs::file_size(path_);
  std::vector<std::string> lines =
      split(withUnixLines(file_.readAt(size - std::min(size, buffer.size()), buffer)), '\n');
  lines.erase(lines.begin(), lines.end() - static_cast<ptrdiff_t>(std::min(count, lines.size())));
  return lines;
}

Progress::Progress(Workspace& workspace, bool quiet) : workspace_(workspace), quiet_(quiet) {
  if (quiet) {
    Activity::hideAll();
  }
}

void Progress::run(const std::string& title, const std::function<void(Log&)>& work) {
  throwIfInterrupted();
  Log log(workspace_.folder() / fmt::format("step{}.log", ++steps_));
  const Clock::time_point start = Clock::now();
  const bool live = !quiet_ && hasStatusLine();
  if (!quiet_ && !live) {
    show(title + " ... ");
  }
  try {
    const std::unique_ptr<Redrawing> line = live ? showLive(title, log) : nullptr;
    work(log);
  } catch (const std::exception& error) {
    if (!quiet_) {
      show(fmt::format("{}{}\n", live ? title + " ... " : "", interrupted() ? "stopped" : "failed"));
    }
    const std::vector<std::string> lines = log.lastLines(kFailureLines);
    if (interrupted() || lines.empty()) {
      throw;
    }
    throw Error("{}\nThe last lines of the step's log:\n{}The whole log is {}", error.what(), indentedList(lines),
                workspace_.keepLog(log.path()).native());
  }
  if (!quiet_) {
    show(fmt::format("{}{:.1f} s\n", live ? title + " ... " : "", secondsSince(start)));
  }
}

void warn(const std::string& message) {
  const auto cleared = clearStatusLine();
  show(fmt::format("{}berth-build: warning: {}\n", isInLine ? "\n" : "", message));
}

}  // namespace berth::release

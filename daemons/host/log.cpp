#include "daemons/host/log.hpp"

#include <fcntl.h>
#include <spdlog/logger.h>
#include <spdlog/sinks/rotating_file_sink.h>

#include "common/error.hpp"
#include "common/text.hpp"
#include "daemons/host/crash.hpp"

namespace berth::log {
namespace {

constexpr size_t kOldLogs = 5;

std::unique_ptr<spdlog::logger>& logger() {
  static std::unique_ptr<spdlog::logger> instance;
  return instance;
}

}  // namespace

void open(const std::filesystem::path& file, size_t size) {
  spdlog::file_event_handlers handlers;
  handlers.after_open = [](const spdlog::filename_t&, std::FILE* stream) {
    ::fcntl(::fileno(stream), F_SETFD, FD_CLOEXEC);
    reportCrashesTo(::fileno(stream));
  };
  logger().reset();
  try {
    logger() = std::make_unique<spdlog::logger>("", std::make_shared<spdlog::sinks::rotating_file_sink_st>(
                                                        file, std::max<size_t>(size, 4096), kOldLogs, false, handlers));
  } catch (const spdlog::spdlog_ex& error) {
    throw Error("cannot open the log: {}", error.what());
  }
  logger()->set_pattern("%Y-%m-%dT%H:%M:%S.%e %l: %v");
  logger()->flush_on(spdlog::level::info);
}

void write(Level level, std::string_view text) {
  const std::string line = printable(text);
  if (logger()) {
    logger()->log(level == Level::kInfo ? spdlog::level::info : spdlog::level::warn, spdlog::string_view_t(line));
  }
  if (level == Level::kWarning) {
    std::fputs((line + "\n").c_str(), stderr);
  }
}

}  // namespace berth::log

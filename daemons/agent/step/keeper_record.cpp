#include "daemons/agent/step/keeper_record.hpp"

#include <unistd.h>

#include "common/error.hpp"
#include "common/process.hpp"
#include "common/text.hpp"

namespace berth::step {
namespace {

constexpr int kHalf = 42;

bool writeAt(const File& record, const std::string& text, int offset) {
  return ::pwrite(record.descriptor(), text.data(), text.size(), offset) == std::ssize(text);
}

}  // namespace

KeeperRecord readRecord(const File& record) {
  std::vector<std::string> words = split(capturedText(record), ' ');
  words.resize(4);
  const auto number = [&](size_t place) { return parseNumber(words[place]).value_or(0); };
  return {{number(0), static_cast<uint32_t>(number(1))}, {static_cast<pid_t>(number(2)), number(3)}};
}

void writeRecord(const File& record, const Attempt& attempt) {
  if (!writeAt(record, fmt::format("{:<20} {:<20} {:{}}\n", attempt.job, attempt.restarts, "", kHalf), 0)) {
    throw systemError("write", "a keeper's record in the spool");
  }
}

void noteSession(const File& record, const Session& session) {
  writeAt(record, fmt::format("{:<20} {:<20} ", session.leader, session.since), kHalf);
}

}  // namespace berth::step

#include "daemons/controller/completions.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <csignal>

#include "common/error.hpp"
#include "daemons/host/log.hpp"
#include "daemons/host/plugin_files.hpp"
#include "daemons/wire/plugin_messages.hpp"
#include "daemons/wire/sockets.hpp"

namespace berth::controller {
namespace {

constexpr int kBatchSize = 500;
constexpr double kPause = 0.1;  // between batches, each of which is a sync
constexpr double kPauseAfterFailure = 2;
constexpr double kPatience = 60;

}  // namespace

void CompletionFeed::settle(Store& store) {
  if (std::exchange(isWritten_, false)) {
    store.dropCompletions(std::exchange(lastSent_, 0));
  }
}

void CompletionFeed::tend(Store& store, const Settings& settings, const fs::path& fallback) {
  if (settings.completionWriter.empty() || lastSent_ != 0 || resting_.isSet() || !store.mayHaveCompletions()) {
    return;
  }
  auto [jobs, last] = store.loadCompletions(kBatchSize);
  if (last == 0) {
    return;
  }
  lastSent_ = last;
  hasMore_ = jobs.size() == kBatchSize;
  try {
    const Completions batch{
        findPlugin(settings.completionWriter, settings.pluginFolder),
        settings.completionLocation.empty() ? fs::absolute(fallback).native() : settings.completionLocation,
        settings.clusterName, std::move(jobs)};
    if (!connection_ || !connection_->isOpen()) {
      start();
    }
    connection_->send(encode(batch));
    deadline_.set(kPatience);
  } catch (const std::runtime_error& error) {
    onAnswer(error.what());
  }
}

void CompletionFeed::start() {
  auto [ours, theirs] = socketPair();
  const File errors = File::duplicate(STDERR_FILENO, "standard error");
  process_ = Process({{pluginRunner(), "completions"}, "/"}, {&theirs, nullptr, &errors}).release();
  connection_ = std::make_unique<Connection>(
      std::move(ours), kCallLimit,
      Connection::Handlers{[this](std::string_view problem) { onAnswer(std::string(problem)); },
                           [this](const std::string&) { onAnswer("the plugin has crashed"); }});
}

void CompletionFeed::stop() {
  if (process_ != 0) {
    ::kill(-std::exchange(process_, 0), SIGKILL);
  }
  if (connection_) {
    connection_->close("");
  }
}

// After a failure there is a new process, which loads the plugin anew.
void CompletionFeed::onAnswer(const std::string& problem) {
  if (lastSent_ == 0 || isWritten_) {
    return;
  }
  deadline_.cancel();
  if (std::exchange(problem_, problem) != problem) {
    problem.empty() ? log::info("job completion records are written again")
                    : log::warning("job completion records wait in the database: {}", problem);
  }
  if (problem.empty()) {
    isWritten_ = true;
    resting_.set(hasMore_ ? 0 : kPause);
  } else {
    lastSent_ = 0;
    stop();
    resting_.set(kPauseAfterFailure);
  }
}

}  // namespace berth::controller

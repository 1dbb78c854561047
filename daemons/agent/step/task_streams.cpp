#include "daemons/agent/step/task_streams.hpp"

#include <fcntl.h>
#include <pty.h>
#include <unistd.h>

#include "common/error.hpp"
#include "daemons/wire/sockets.hpp"

namespace berth::step {
namespace {

constexpr size_t kChunk = size_t{1} << 16;
constexpr size_t kMostInPipe = size_t{1} << 20;

}  // namespace

void TaskStreams::addSource(uint32_t task, bool isError, File file) {
  Source& source = sources_.emplace_back(Source{{task, isError}, std::move(file)});
  source.ready =
      std::make_unique<loop::Ready>(source.file.descriptor(), loop::Ready::kToRead, [this, &source] { read(source); });
}

void TaskStreams::addSink(File file) {
  Sink& sink = sinks_.emplace_back(Sink{std::move(file)});
  sink.ready = std::make_unique<loop::Ready>(sink.file.descriptor(), loop::Ready::kToWrite, [this] { write(); });
}

std::vector<File> TaskStreams::connect(uint32_t task, ChildPlan& plan) {
  std::vector<File> theirs;
  if (setup_.terminal) {
    if (task == 0) {
      int master = -1;
      int slave = -1;
      if (::openpty(&master, &slave, nullptr, nullptr, nullptr) != 0) {
        throw systemError("open", "a terminal");
      }
      ::fcntl(master, F_SETFD, FD_CLOEXEC);
      ::fcntl(slave, F_SETFD, FD_CLOEXEC);
      setBlocking(master, false);
      addSource(task, false, File::adopt(master, "a terminal"));
      addSink(File::duplicate(master, "a terminal"));
      resize(*setup_.terminal);
      theirs.push_back(File::adopt(slave, "a terminal"));
      plan.descriptors = {slave, slave, slave, plan.descriptors[3]};
      plan.takesTerminal = true;
    }
    return theirs;
  }
  if (plan.files[0].empty() && (setup_.inputTask == task || setup_.inputTask == TaskSetup::kAllTasks)) {
    auto [reading, writing] = makePipe(OwnEnd::kWriting);
    plan.descriptors[0] = theirs.emplace_back(std::move(reading)).descriptor();
    addSink(std::move(writing));
  }
  for (const size_t place : {size_t{1}, size_t{2}}) {
    if (plan.files.at(place).empty()) {
      auto [reading, writing] = makePipe(OwnEnd::kReading);
      plan.descriptors.at(place) = theirs.emplace_back(std::move(writing)).descriptor();
      addSource(task, place == 2, std::move(reading));
    }
  }
  return theirs;
}

void TaskStreams::pass(Source& source, size_t count) {
  if (count > 0) {
    send_(Output{source.pending.task, source.pending.isError, source.pending.bytes.substr(0, count)});
    source.pending.bytes.erase(0, count);
  }
}

// Whole lines, so that those of different tasks do not mix.
size_t TaskStreams::read(Source& source) {
  static std::array<char, kChunk> buffer;
  const ssize_t count = source.isOpen ? ::read(source.file.descriptor(), buffer.data(), buffer.size()) : 0;
  std::string& bytes = source.pending.bytes;
  if (count > 0) {
    bytes.append(buffer.data(), static_cast<size_t>(count));
    const size_t lines = bytes.rfind('\n') + 1;
    pass(source, setup_.isUnbuffered || setup_.terminal || bytes.size() - lines >= kChunk ? bytes.size() : lines);
    return static_cast<size_t>(count);
  }
  if (count == 0 || errno != EAGAIN) {
    source.isOpen = false;
    source.ready->watch(false);
    pass(source, bytes.size());
  }
  return 0;
}

void TaskStreams::drain(std::optional<uint32_t> task) {
  for (Source& source : sources_) {
    if (!task || source.pending.task == task) {
      // Something that the task left behind may never stop writing.
      for (size_t total = 0, count = 1; count > 0 && total <= kMostInPipe; total += count) {
        count = read(source);
      }
      pass(source, source.pending.bytes.size());
    }
  }
}

void TaskStreams::pause(bool isPaused) {
  for (const Source& source : sources_) {
    source.ready->watch(source.isOpen && !isPaused);
  }
}

void TaskStreams::feed(const Input& input) {
  if (input.bytes.empty() && !setup_.terminal) {
    sinks_.clear();
    return;
  }
  input_ = input.bytes.empty() ? "\x04" : input.bytes;
  for (Sink& sink : sinks_) {
    sink.written = 0;
  }
  write();
}

void TaskStreams::write() {
  bool isTaken = true;
  bool isWanted = false;
  for (Sink& sink : sinks_) {
    const std::string_view rest =
        std::string_view(input_ ? *input_ : std::string_view()).substr(input_ ? sink.written : 0);
    const ssize_t count = sink.isOpen && !rest.empty() ? ::write(sink.file.descriptor(), rest.data(), rest.size()) : 0;
    sink.isOpen = sink.isOpen && (count >= 0 || errno == EAGAIN);
    sink.written += static_cast<size_t>(std::max<ssize_t>(count, 0));
    const bool isBehind = sink.isOpen && count < std::ssize(rest);
    sink.ready->watch(isBehind);
    isTaken = isTaken && !isBehind;
    isWanted = isWanted || sink.isOpen;
  }
  if (input_ && isTaken) {
    input_.reset();
    send_(InputTaken{isWanted});
  }
}

void TaskStreams::resize(const WindowSize& size) const {
  const winsize window{size.rows, size.columns};
  if (setup_.terminal && !sources_.empty()) {
    ::ioctl(sources_.front().file.descriptor(), TIOCSWINSZ, &window);
  }
}

}  // namespace berth::step

#pragma once

#include <list>

#include "daemons/agent/step/child.hpp"
#include "daemons/wire/event_loop.hpp"
#include "daemons/wire/streams.hpp"

namespace berth::step {

using Send = std::function<void(const StreamMessage&)>;

// The standard streams of a node's tasks.
class TaskStreams {
 public:
  TaskStreams(const TaskSetup& setup, Send send) : setup_(setup), send_(std::move(send)) {}

  // Fills in the plan's descriptors. The files that it returns are the child's ends, to be closed once it has started.
  std::vector<File> connect(uint32_t task, ChildPlan& plan);

  void feed(const Input& input);
  void resize(const WindowSize& size) const;
  void pause(bool isPaused);
  // Passes on all that a task, or any task, has written so far.
  void drain(std::optional<uint32_t> task);

 private:
  struct Source {
    Output pending;  // the unfinished line
    File file;
    std::unique_ptr<loop::Ready> ready;
    bool isOpen = true;
  };

  struct Sink {
    File file;
    std::unique_ptr<loop::Ready> ready;
    size_t written = 0;
    bool isOpen = true;
  };

  void addSource(uint32_t task, bool isError, File file);
  void addSink(File file);
  size_t read(Source& source);
  void pass(Source& source, size_t count);
  void write();

  const TaskSetup& setup_;
  Send send_;
  std::list<Source> sources_;
  std::list<Sink> sinks_;
  std::optional<std::string> input_;  // until all have taken it
};

}  // namespace berth::step

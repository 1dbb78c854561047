#include "daemons/commands/run/step_session.hpp"

#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <csignal>

#include "common/error.hpp"
#include "common/text.hpp"
#include "daemons/commands/program.hpp"
#include "daemons/host/process_tree.hpp"
#include "daemons/model/wait_status.hpp"
#include "daemons/wire/overloaded.hpp"

namespace berth::commands {
namespace {

constexpr size_t kIntroductionLimit = 256;
constexpr size_t kStrangerLimit = 256;
constexpr double kTimeToDie = 30;

constexpr std::array kSignals = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGWINCH};

bool isSignalWaiting() {
  sigset_t pending;
  ::sigpending(&pending);
  return std::ranges::any_of(kSignals,
                             [&](int signal) { return signal != SIGWINCH && sigismember(&pending, signal) == 1; });
}

}  // namespace

StepSession::StepSession(File listener, StepPlan plan)
    : plan_(std::move(plan)),
      tasksOfNode_(plan_.nodes.size()),
      isMet_(plan_.nodes.size()),
      hasExited_(plan_.setup.nodeOfTask.size()),
      isMidLine_(2 * hasExited_.size()),
      hasInputEnded_(plan_.setup.inputTask == TaskSetup::kNoTask),
      input_(plan_.streams[0].descriptor(), loop::Ready::kToRead, [this] { readInput(); }),
      listener_(std::move(listener), [this](File socket) { accept(std::move(socket)); }) {
  for (uint32_t task = 0; task < hasExited_.size(); ++task) {
    tasksOfNode_.at(plan_.setup.nodeOfTask[task]).push_back(task);
  }
  input_.watch(false);
  for (const int signal : kSignals) {
    // One that is ignored, as under nohup, stays so.
    if (struct sigaction present{}; ::sigaction(signal, nullptr, &present) == 0 && present.sa_handler != SIG_IGN) {
      signals_.emplace_back(signal, [this, signal] { onSignal(signal); });
    }
  }
  if (plan_.setup.terminal) {
    terminal_.emplace();
  }
  if (plan_.timeLimit != kUnlimited) {
    timeLimit_.set(static_cast<double>(plan_.timeLimit));
  }
}

void StepSession::accept(File socket) {
  if (peers_.size() >= plan_.nodes.size() + kStrangerLimit) {
    std::ranges::find_if(peers_, [](const Peer& peer) { return !peer.seal; })->connection->close("it is a stranger");
  }
  const auto peer = peers_.emplace(peers_.end());
  peer->connection = std::make_unique<Connection>(
      std::move(socket), kIntroductionLimit,
      Connection::Handlers{[this, peer](std::string_view bytes) {
                             peer->seal ? onMessage(*peer, peer->seal->open(bytes)) : meet(*peer, bytes);
                           },
                           [this, peer](const std::string& reason) {
                             if (peer->seal) {
                               finish(*peer, reason);
                             }
                             peers_.erase(peer);
                             resumeInput();
                           }});
}

void StepSession::meet(Peer& peer, std::string_view introduction) {
  const Seal seal = Seal::meet(plan_.key, introduction);
  if (seal.nodeIndex() >= isMet_.size() || isMet_[seal.nodeIndex()] || isEnding_) {
    throw Error("that node is not expected");
  }
  isMet_[seal.nodeIndex()] = true;
  ++met_;
  peer.seal = seal;
  wantingInput_.insert(&peer);
  peer.connection->setLimit(kReplyLimit);
  peer.send(plan_.setup);
  listener_.pause(hasMetAll());
  dismissIdleNodes();
  resumeInput();
}

void StepSession::Peer::send(const StreamMessage& message) {
  if (seal && !isDone) {
    connection->send(seal->close(message));
  }
}

void StepSession::broadcast(const StreamMessage& message) {
  for (Peer& peer : peers_) {
    peer.send(message);
  }
}

void StepSession::onMessage(Peer& peer, const StreamMessage& message) {
  std::visit(
      Overloaded{[&](const Output& output) { write(output); }, [&](const TaskExit& exit) { onTaskExit(peer, exit); },
                 [&](const NodeDone&) {
                   peer.hasNoTasksLeft = true;
                   if (mayDismiss()) {
                     finish(peer, "");
                   }
                 },
                 [&](const Abort& abort) { fail(abort.message, abort.code, kTimeToDie); },
                 [&](const Notice& notice) {
                   if (!std::exchange(isSignalled_, true)) {
                     unwritten_[2] += notice.text + (terminal_ ? "\r\n" : "\n");
                     flush();
                   }
                 },
                 [&](const InputTaken& taken) {
                   owingInputAnswers_.erase(&peer);
                   if (!taken.wantsMore) {
                     wantingInput_.erase(&peer);
                   }
                   resumeInput();
                 },
                 [&](const Fence& fence) {
                   fences_.push_back(fence.bytes);
                   if (fences_.size() == plan_.nodes.size()) {
                     broadcast(Fence{join(std::exchange(fences_, {}), "")});
                   }
                 },
                 [](const auto&) {}},
      message);
}

void StepSession::write(const Output& output) {
  const size_t stream = output.isError ? 2 : 1;
  if (plan_.tasks.at(stream) != TaskSetup::kAllTasks && plan_.tasks.at(stream) != output.task) {
    return;
  }
  std::string labelled;
  for (std::string_view rest = output.bytes; plan_.labels && !rest.empty();) {
    const std::string_view line = rest.substr(0, std::min(rest.find('\n'), rest.size() - 1) + 1);
    auto isMidLine = isMidLine_.at((size_t{2} * output.task) + (output.isError ? 1 : 0));
    labelled += isMidLine ? "" : fmt::format("{:{}}: ", output.task, std::to_string(hasExited_.size() - 1).size());
    labelled += line;
    labelled += line.ends_with('\n') || plan_.setup.isUnbuffered || line.size() > 65535 ? "" : "\n";
    isMidLine = !labelled.ends_with('\n');
    rest.remove_prefix(line.size());
  }
  unwritten_.at(stream) += plan_.labels ? labelled : output.bytes;
  flush();
}

// Waiting here is what holds the tasks back when the reader is slow. A signal ends the wait, so that it is handled.
void StepSession::flush() {
  for (size_t stream = 1; stream < unwritten_.size(); ++stream) {
    std::string& bytes = unwritten_.at(stream);
    pollfd output{plan_.streams.at(stream).descriptor(), POLLOUT};
    const size_t most = !bytes.empty() && ::lseek(output.fd, 0, SEEK_CUR) >= 0 ? SIZE_MAX : PIPE_BUF;
    size_t done = 0;
    while (done < bytes.size() && stopSignals_ < 2) {
      if (::poll(&output, 1, 100) <= 0) {
        if (isSignalWaiting()) {
          break;
        }
        continue;
      }
      const ssize_t count = ::write(output.fd, &bytes[done], std::min(bytes.size() - done, most));
      if (count < 0 && errno != EAGAIN) {
        fail(systemError("write", "the output").what(), 1, kTimeToDie);
        done = bytes.size();
      }
      done += static_cast<size_t>(std::max<ssize_t>(count, 0));
    }
    bytes.erase(0, stopSignals_ < 2 ? done : bytes.size());
  }
}

void StepSession::onTimeLimit() {
  if (std::exchange(isSignalled_, true)) {
    broadcast(Signal{SIGKILL});
    return;
  }
  complain(fmt::format("*** STEP {} CANCELLED AT {} DUE TO TIME LIMIT ***", plan_.name, formatTime(currentTime())));
  broadcast(Signal{SIGTERM});
  timeLimit_.set(static_cast<double>(plan_.killWait));
}

void StepSession::onTaskExit(Peer& peer, const TaskExit& exit) {
  hasExited_.at(exit.task) = true;
  if (exit.status == 0) {
    return;
  }
  peer.failures[exit.status] = peer.failures[exit.status] | IndexSet::range(exit.task, 1);
  status_ = !isEnding_ && exitCodeOf(exit.status) > exitCodeOf(status_) ? exit.status : status_;
  if (plan_.killsOnBadExit && !isSignalled_) {
    fail("", 0, kTimeToDie);
  }
}

void StepSession::fail(const std::string& message, int code, double wait) {
  if (std::exchange(isEnding_, true)) {
    return;
  }
  if (!message.empty()) {
    complain(trim(message));
  }
  status_ = status_ == 0 ? W_EXITCODE(code & 0xFF, 0) : status_;
  dismissIdleNodes();
  broadcast(Signal{SIGKILL});
  givingUp_.set(done_ == met_ ? 0 : wait);
}

void StepSession::dismissIdleNodes() {
  if (!mayDismiss()) {
    return;
  }
  for (Peer& peer : peers_) {
    if (peer.hasNoTasksLeft) {
      finish(peer, "");
    }
  }
}

void StepSession::finish(Peer& peer, const std::string& problem) {
  if (std::exchange(peer.isDone, true) || !peer.seal) {
    return;
  }
  wantingInput_.erase(&peer);
  owingInputAnswers_.erase(&peer);
  peer.connection->close("it is done");
  const uint32_t node = peer.seal->nodeIndex();
  for (const uint32_t task : tasksOfNode_[node]) {
    if (!hasExited_[task]) {
      onTaskExit(peer, {task, SIGKILL});
    }
  }
  if (++done_ == met_ && mayDismiss()) {
    terminal_.reset();
    loop::stop();
  }
  for (const auto& [status, tasks] : peer.failures) {
    complain(fmt::format("{}: task{} {}: {}{}", plan_.nodes[node], tasks.size() > 1 ? "s" : "", tasks.text(),
                         WIFEXITED(status) ? "Exited with " : "", describeStatus(status)));
  }
  if (!problem.empty() && !isSignalled_) {
    fail(fmt::format("lost {}: {}", plan_.nodes[node], problem), 1, kTimeToDie);
  }
}

void StepSession::resumeInput() {
  input_.watch(hasMetAll() && !hasInputEnded_ && owingInputAnswers_.empty() && !wantingInput_.empty());
}

void StepSession::readInput() {
  input_.watch(false);
  if (isInputInBackground() && ::isatty(plan_.streams[0].descriptor()) == 1) {
    inputPause_.set(0.5);
    return;
  }
  static std::array<char, size_t{1} << 16> buffer;
  const ssize_t count = ::read(plan_.streams[0].descriptor(), buffer.data(), buffer.size());
  if (count < 0 && errno == EAGAIN) {
    resumeInput();
    return;
  }
  hasInputEnded_ = count <= 0;
  owingInputAnswers_ = wantingInput_;
  for (Peer* peer : wantingInput_) {
    peer->send(Input{{buffer.data(), static_cast<size_t>(std::max<ssize_t>(count, 0))}});
  }
}

// The first signal that means "stop" is passed on, and the next one kills.
void StepSession::onSignal(int signal) {
  const bool meansStop = signal != SIGUSR1 && signal != SIGUSR2;
  if (signal == SIGWINCH) {
    broadcast(windowSize());
  } else if (meansStop && (++stopSignals_ > 1 || !hasMetAll())) {
    fail("forcing job termination", 128 + signal, 1);
  } else {
    broadcast(Signal{signal});
  }
}

}  // namespace berth::commands
